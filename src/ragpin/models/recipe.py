"""How a local model is meant to be run, read from the files of sentence-transformers."""

import json
from pathlib import Path
from typing import TypeVar

import msgspec

from ragpin.errors import UserError
from ragpin.models.encoder_settings import MINILM, EmbeddingSettings, Pooling

T = TypeVar("T")

MINILM_TOKENS = 256  # as it was trained and as sentence-transformers runs it
USUAL_TOKENS = 512
UNLIMITED = 10**9  # a tokenizer without a limit states a larger number
ELSEWHERE = "Choose another model, or serve this one and set index.base_url."

# Before version 6 each mode had a flag. Where several are set, their vectors join in this order.
_FLAGS: dict[str, Pooling] = {
    "pooling_mode_cls_token": "cls",
    "pooling_mode_max_tokens": "max",
    "pooling_mode_mean_tokens": "mean",
    "pooling_mode_mean_sqrt_len_tokens": "mean_sqrt_len_tokens",
    "pooling_mode_weightedmean_tokens": "weightedmean",
    "pooling_mode_lasttoken": "lasttoken",
}
# These families number their first token 2.
_LATE_POSITIONS = ("roberta", "xlm-roberta", "camembert", "mpnet")


class Recipe(msgspec.Struct, frozen=True):
    """Everything beside the weights and the tokenizer that decides a text's vector."""

    max_tokens: int
    lower_case: bool
    first_position: int
    pooling: list[Pooling]
    """It is empty where neither the model nor the params state any."""
    pooling_is_forced: bool
    other_modules: list[str]
    """These steps, such as Dense, are run only if the ONNX file includes them."""
    dimensions: int | None
    query_prompt: str
    passage_prompt: str


class _Module(msgspec.Struct):
    type: str
    path: str = ""


class _Transformer(msgspec.Struct):
    name: str = msgspec.field(default="", name="_name_or_path")
    model_type: str = ""
    max_position_embeddings: int | None = None


class _Text(msgspec.Struct):
    max_seq_length: int | None = None
    model_max_length: float | None = None
    do_lower_case: bool | None = None


class _Pooling(msgspec.Struct):
    pooling_mode: Pooling | list[Pooling] = []
    include_prompt: bool = True


class _Usage(msgspec.Struct):
    prompts: dict[str, str | None] = {}
    default_prompt_name: str | None = None
    similarity_fn_name: str | None = None
    truncate_dim: int | None = None


def read_recipe(folder: Path, settings: EmbeddingSettings) -> Recipe:
    """Follow the model's own configuration, and refuse one that cannot be followed."""
    modules = _read(folder / "modules.json", list[_Module], missing=b"[]")
    paths = {module.type.rpartition(".")[2]: module.path for module in modules}
    transformer = _read(folder / "config.json", _Transformer)
    text = _read(folder / "sentence_bert_config.json", _Text)
    usage = _read(folder / "config_sentence_transformers.json", _Usage)
    if usage.similarity_fn_name not in (None, "cosine") and "Normalize" not in paths:
        raise UserError(
            f"The model {settings.model_name} ranks by {usage.similarity_fn_name}, and the index "
            "by cosine. Choose another model, or use your own retriever."
        )
    pooling = _pooling(folder / paths.get("Pooling", "1_Pooling") / "config.json")
    max_tokens = text.max_seq_length
    if MINILM in transformer.name and not modules:  # its ONNX export states neither
        pooling, max_tokens = pooling or ["mean"], max_tokens or MINILM_TOKENS
    query_prompt, passage_prompt = _prompts(usage)
    return Recipe(
        max_tokens=settings.max_tokens or max_tokens or _longest(folder, transformer),
        lower_case=bool(text.do_lower_case),
        first_position=2 if transformer.model_type in _LATE_POSITIONS else 0,
        pooling=[settings.pooling] if settings.pooling else pooling,
        pooling_is_forced=bool(settings.pooling),
        other_modules=sorted(paths.keys() - {"Transformer", "Pooling", "Normalize"}),
        dimensions=usage.truncate_dim,
        query_prompt=query_prompt,
        passage_prompt=passage_prompt,
    )


def _pooling(path: Path) -> list[Pooling]:
    config, flags = _read(path, _Pooling), _read(path, dict[str, object])
    if not config.include_prompt:
        raise UserError(f"{path} leaves prompts out of pooling, which ragpin cannot. {ELSEWHERE}")
    if isinstance(config.pooling_mode, str):
        return [config.pooling_mode]
    return config.pooling_mode or [mode for flag, mode in _FLAGS.items() if flags.get(flag)]


def _longest(folder: Path, transformer: _Transformer) -> int:
    stated = _read(folder / "tokenizer_config.json", _Text).model_max_length or UNLIMITED
    longest = int(stated) if stated < UNLIMITED else USUAL_TOKENS
    return min(longest, transformer.max_position_embeddings or longest)


def _prompts(usage: _Usage) -> tuple[str, str]:
    """Return the prompts for queries and for passages, or else the default one for both."""
    prompts = usage.prompts
    query = prompts.get("query") or ""
    passage = prompts.get("document") or prompts.get("passage") or prompts.get("corpus") or ""
    default = prompts.get(usage.default_prompt_name or "") or ""
    return (query, passage) if query or passage else (default, default)


def _read(path: Path, shape: type[T], missing: bytes = b"{}") -> T:
    try:
        # Python's own reader takes the Infinity that some configurations hold.
        return msgspec.convert(json.loads(path.read_bytes() if path.exists() else missing), shape)
    except (ValueError, msgspec.ValidationError) as error:
        raise UserError(f"{path} cannot be followed: {error}. {ELSEWHERE}") from None
