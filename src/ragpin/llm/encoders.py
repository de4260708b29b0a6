"""Turning texts into vectors: an ONNX model on the CPU, or a server."""

import json
import threading
from functools import cached_property
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from ragpin.errors import UserError, needs_extra
from ragpin.llm.encoder_settings import MINILM, EmbeddingSettings
from ragpin.llm.hub import model_folder
from ragpin.llm.server import CHARS_PER_TOKEN, connect, explained
from ragpin.text.digest import digest

Vectors = NDArray[np.float32]

WEIGHTS = "**/model.onnx"
_FILES = ["onnx/model.onnx", "model.onnx", "*.json", "onnx/model.onnx_data"]
_MINILM_TOKENS = 256  # as it was trained and as sentence-transformers runs it


class Encoder(Protocol):
    batch_size: int

    @property
    def revision(self) -> str: ...

    def encode(self, texts: list[str]) -> tuple[Vectors, list[bool]]:
        """The vectors, and whether each text was longer than the model reads."""
        ...


def encoder_for(settings: EmbeddingSettings) -> Encoder:
    return ServerEncoder(settings) if settings.base_url else OnnxEncoder(settings)


class OnnxEncoder:
    """Runs each text alone and on one thread, so its vector depends on nothing but itself."""

    batch_size = 8

    def __init__(self, settings: EmbeddingSettings) -> None:
        self.settings = settings
        self.folder = model_folder(settings.model_name, settings.revision, _FILES, WEIGHTS)

    @cached_property
    def revision(self) -> str:
        if not Path(self.settings.model_name).is_dir():
            return self.folder.name
        files = sorted([*self.folder.glob("**/*.onnx*"), *self.folder.glob("**/*.json")])
        return digest([digest(file.read_bytes()) for file in files])

    def encode(self, texts: list[str]) -> tuple[Vectors, list[bool]]:
        with self._loading:
            tokenizer, session, first_token = self._model
        vectors, cut = [], []
        for text in texts:
            tokens = tokenizer.encode(text)
            ids = np.array([tokens.ids], np.int64)
            feed = {
                "input_ids": ids,
                "attention_mask": np.ones_like(ids),
                "token_type_ids": ids * 0,
            }
            states = session.run(None, {it.name: feed[it.name] for it in session.get_inputs()})[0][
                0
            ]
            vectors.append(
                states if states.ndim == 1 else states[0] if first_token else states.mean(0)
            )
            cut.append(bool(tokens.overflowing))
        return np.array(vectors, np.float32), cut

    _loading = threading.Lock()

    @cached_property
    def _model(self) -> tuple[Any, Any, bool]:
        with needs_extra("dense"):
            import onnxruntime
            from tokenizers import Tokenizer
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        try:
            tokenizer = Tokenizer.from_file(str(self.folder / "tokenizer.json"))
            weights = min(self.folder.glob(WEIGHTS))
            session = onnxruntime.InferenceSession(weights, options, ["CPUExecutionProvider"])
        except Exception as error:  # both raise plain exceptions
            raise UserError(f"The model in {self.folder} cannot be loaded: {error}") from None
        tokenizer.no_padding()
        tokenizer.enable_truncation(self._max_tokens())
        return tokenizer, session, self._config("1_Pooling/config.json", "pooling_mode_cls_token")

    def _max_tokens(self) -> int:
        return (
            self.settings.max_tokens
            or self._config("sentence_bert_config.json", "max_seq_length")
            or (
                _MINILM_TOKENS if MINILM in str(self._config("config.json", "_name_or_path")) else 0
            )
            or min(self._config("config.json", "max_position_embeddings") or 512, 512)
        )

    def _config(self, name: str, key: str) -> Any:
        path = self.folder / name
        return json.loads(path.read_bytes()).get(key) if path.exists() else None


class ServerEncoder:
    batch_size = 64

    def __init__(self, settings: EmbeddingSettings) -> None:
        self.settings = settings
        self.revision = settings.revision or "as served"

    @cached_property
    def _client(self) -> Any:
        return connect(self.settings.base_url, self.settings.api_key_env, timeout=120)

    def encode(self, texts: list[str]) -> tuple[Vectors, list[bool]]:
        limit = (self.settings.max_tokens or 8192) * CHARS_PER_TOKEN  # servers do not say
        with explained(self._client):
            reply = self._client.embeddings.create(
                model=self.settings.model_name,
                input=[text[:limit] for text in texts],
                encoding_format="float",
            )
        try:
            by_index = {item.index: item.embedding for item in reply.data}
            vectors = np.array([by_index[at] for at in range(len(texts))], np.float32)
        except (AttributeError, KeyError, TypeError, ValueError):
            vectors = np.empty(0, np.float32)
        if vectors.ndim != 2 or not vectors.size or not np.isfinite(vectors).all():
            raise UserError(
                f"{self.settings.base_url} did not return one finite vector for each text. "
                "Check that index.model is an embedding model."
            )
        return vectors, [len(text) > limit for text in texts]
