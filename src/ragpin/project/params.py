"""params.yaml, checked."""

import copy
import io
import re
from collections.abc import Iterator
from typing import Any

import msgspec
from msgspec import field, inspect
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from ragpin.answers.settings import AnswerSettings, JudgeSettings
from ragpin.corpus.settings import ChunkSettings, CorpusSettings
from ragpin.errors import UserError, choices
from ragpin.gate.rules import GateSettings
from ragpin.measures.names import Measure, in_part
from ragpin.measures.settings import ContextSettings, ScoreSettings
from ragpin.models.settings import key_name
from ragpin.monitor.settings import MonitorSettings
from ragpin.retrieval.settings import RETRIEVER_ADDRESSES, IndexSettings, RetrieverSettings
from ragpin.synth.settings import SynthSettings


class LabelSettings(msgspec.Struct, forbid_unknown_fields=True, frozen=True):
    evalset: str = "evals/evalset.jsonl"


class CiSettings(msgspec.Struct, forbid_unknown_fields=True, frozen=True):
    record: bool = False
    """A job refreshes the record on the default branch after each merge."""


class Params(msgspec.Struct, forbid_unknown_fields=True, frozen=True):
    code: str
    shared: bool = False
    """The file also holds other tools' params, so unknown top-level keys are theirs."""
    corpus: CorpusSettings = field(default_factory=CorpusSettings)
    chunk: ChunkSettings = field(default_factory=ChunkSettings)
    index: IndexSettings = field(default_factory=IndexSettings)
    synth: SynthSettings = field(default_factory=SynthSettings)
    labels: LabelSettings = field(default_factory=LabelSettings)
    retriever: RetrieverSettings = field(default_factory=RetrieverSettings)
    context: ContextSettings = field(default_factory=ContextSettings)
    score: ScoreSettings = field(default_factory=ScoreSettings)
    answer: AnswerSettings = field(default_factory=AnswerSettings)
    judge: JudgeSettings = field(default_factory=JudgeSettings)
    monitor: MonitorSettings = field(default_factory=MonitorSettings)
    gate: GateSettings = field(default_factory=GateSettings)
    ci: CiSettings = field(default_factory=CiSettings)

    @property
    def measures(self) -> list[str]:
        """The measures of retrieval to compute: those that are scored, gated or floored."""
        named = dict.fromkeys([*self.score.measures, *self.gate.measures, *self.gate.floors])
        return [name for name in named if in_part(name, "retrieval")]

    def secrets(self) -> list[str]:
        """Name the environment variables that hold the keys which these params need."""
        calling = (self.retriever, self.synth, self.answer, self.judge)
        names = [section.api_key_env for section in calling if section.kind not in ("none", "llm")]
        for section in (self.synth, self.answer, self.judge):
            if section.kind == "llm":
                names.append(key_name(section.base_url, section.api_key_env))
        if self.index.embeds and self.index.base_url:
            names.append(key_name(self.index.base_url, self.index.api_key_env))
        return sorted({name for name in names if name})

    def self_judging(self) -> Iterator[str]:
        if self.answer.kind == self.judge.kind == "llm" and self.answer.model == self.judge.model:
            yield "Judge and answerer are the same model, which tends to favour its own answers."


def parse_yaml(text: str, name: object) -> dict[str, Any]:
    """Read a mapping as YAML 1.2, like DVC does."""
    try:
        values = YAML(typ="safe").load(text)
    except RecursionError:
        raise UserError(f"{name} is nested too deeply. Correct the YAML.") from None
    except (YAMLError, ValueError, TypeError) as error:  # the last two for bad dates and keys
        mark = getattr(error, "problem_mark", None)
        line = f":{mark.line + 1}" if mark else ""
        problem = getattr(error, "problem", error)
        raise UserError(f"{name}{line}: {problem}. Correct the YAML.") from None
    if not isinstance(values, dict | None):
        raise UserError(f"{name} must hold `key: value` lines.")
    return values or {}


def check_params(values: dict[str, Any], name: object) -> Params:
    if values.get("shared"):
        values = {key: value for key, value in values.items() if key in Params.__struct_fields__}
    if isinstance(gate := values.get("gate"), dict) and gate.get("floors", {}) is None:
        values = values | {"gate": gate | {"floors": {}}}
    try:
        params = msgspec.convert(values, Params)
    except msgspec.ValidationError as error:
        problem = next(_misnamed(values, inspect.type_info(Params), ""), None)
        raise UserError(f"{name}: {problem or _reworded(error)}") from None
    lists = {
        "score.measures": params.score.measures,
        "gate.measures": params.gate.measures,
        "gate.floors": params.gate.floors,
    }
    for key, measures in lists.items():
        for measure in measures:
            try:
                Measure.parse(measure)
                if key != "score.measures" and measure == "context.chars":
                    raise UserError("context.chars is a size, and no sign of quality. Remove it.")
            except UserError as error:
                raise UserError(f"{name}: {key}: {error}") from None
    return params


def overridden(values: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    """Return the values with others for some dotted keys. A new kind drops the old address."""
    values = copy.deepcopy(values)
    for key, value in changes.items():
        section, _, name = key.partition(".")
        if not name or not isinstance(values.setdefault(section, {}), dict):
            raise UserError(f"{key} is not a param. Write section.name, as in chunk.size.")
        old_address = RETRIEVER_ADDRESSES.get(str(values[section].get("kind")))
        is_new_kind = name == "kind" and value != values[section].get("kind")
        if is_new_kind and f"{section}.{old_address}" not in changes:
            values[section].pop(old_address, None)
        values[section][name] = value
    return values


def flatten(values: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in values.items():
        name = f"{prefix}{key}"
        flat |= flatten(value, f"{name}.") if isinstance(value, dict) else {name: value}
    return flat


def _misnamed(value: object, kind: inspect.Type, key: str) -> Iterator[str]:
    """Describe unknown keys and choices, each with the nearest known one."""
    if isinstance(kind, inspect.LiteralType) and value not in kind.values:
        yield f"{key} cannot be {value!r}.{choices(str(value), map(str, kind.values))}"
    elif isinstance(kind, inspect.StructType) and isinstance(value, dict):
        known = {field.name: field.type for field in kind.fields}
        for name, inner in value.items():
            path = f"{key}.{name}".lstrip(".")
            if name in known:
                yield from _misnamed(inner, known[name], path)
            else:
                yield f"{path} is not a param.{choices(str(name), known)}"


def _reworded(error: msgspec.ValidationError) -> str:
    problem, _, where = str(error).partition(" - at `$.")
    if re.match("Expected|Invalid", problem):
        problem = f"{where.rstrip('`')} has a bad value. {problem}"
    return problem.rstrip(".") + "."


def load_editable_yaml(text: str) -> Any:
    """Read YAML so that `dump_yaml` gives it back with its comments and its layout."""
    return _round_trip().load(text)


def dump_yaml(document: Any) -> str:
    _round_trip().dump(document, text := io.StringIO())
    return text.getvalue()


def _round_trip() -> YAML:
    yaml = YAML()
    yaml.preserve_quotes, yaml.width = True, 4096
    yaml.indent(mapping=2, sequence=4, offset=2)
    return yaml
