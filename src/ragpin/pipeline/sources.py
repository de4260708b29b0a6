"""The params and files that stages read, each with its part of the fingerprint."""

import re
from contextlib import suppress
from functools import partial
from operator import attrgetter
from pathlib import Path

import msgspec

from ragpin.errors import UserError
from ragpin.labels.evalset import content_digest
from ragpin.models.encoder_settings import WEIGHTS
from ragpin.pipeline.fingerprint import path_digest
from ragpin.pipeline.stage import Fingerprint, Source
from ragpin.project.label_lock import require_lock
from ragpin.project.layout import LOCK, REJECTED, Project
from ragpin.project.paid_rows import read_kept
from ragpin.project.params import Params
from ragpin.synth.withheld import withheld_ids
from ragpin.text.digest import digest

# These params change how work is done or where it is kept, and never its result.
_OPERATIONAL = ("timeout", "concurrency", "code", "ignore", "api_key_env", "max_calls", "min_auc")


def paths_of(source: Source, project: Project) -> list[Path]:
    def value(param: re.Match[str]) -> str:
        return str(attrgetter(param[1])(project.params))

    return [project.root / re.sub(r"\$\{(.+)\}", value, path) for path in source.paths]


def section(name: str) -> Source:
    return Source(partial(_section, name), params=(name,))


def embedding_model(project: Project) -> list[Source]:
    index = project.params.index
    if not index.embeds or index.base_url:
        return []
    return [_file("index.code", "index.model") if project.model_folder else Source(_revision)]


def run_file(params: Params) -> list[Source]:
    param = "retriever.path" if params.retriever.path else "retriever.code"
    return [_file("retriever.code", param)] if params.retriever.kind == "run" else []


def prompt(params: Params) -> list[Source]:
    has_file = params.answer.kind == "llm" and params.answer.prompt
    return [_file("answer.code", "answer.prompt")] if has_file else []


def withheld(project: Project) -> set[str]:
    """Return the IDs of the generated queries that a person has accepted or rejected."""
    return withheld_ids(project.labelled, read_kept(project.rejected, dict))


def _section(name: str, project: Project) -> Fingerprint:
    values = msgspec.json.decode(msgspec.json.encode(getattr(project.params, name)))
    given = {key: value for key, value in values.items() if value is not None}
    return {name: {key: value for key, value in given.items() if key not in _OPERATIONAL}}


def _file(name: str, param: str) -> Source:
    def fingerprint(project: Project) -> Fingerprint:
        return {name: digest([path_digest(project, param, attrgetter(param)(project.params))])}

    return Source(fingerprint, paths=(f"${{{param}}}",))


def _ragpin(project: Project) -> Fingerprint:
    return {"code": path_digest(project, "code", project.params.code)}


def _corpus(project: Project) -> Fingerprint:
    """The documents are not hashed here: the snapshot describes itself by its content."""
    return _section("corpus", project)


def _revision(project: Project) -> Fingerprint:
    """A machine that has not downloaded the model cannot tell, and trusts the results."""
    from ragpin.models.hub import cached_folder

    index = project.params.index
    with suppress(UserError):
        if folder := cached_folder(index.model_name, index.revision, WEIGHTS):
            return {"model revision": folder.name}
    return {}


def _reviewed(project: Project) -> Fingerprint:
    ids = withheld(project)
    return {"reviewed queries": digest(sorted(ids)) if ids else None}


def _labels(project: Project) -> Fingerprint:
    lock = require_lock(project).replace(b"\r\n", b"\n")
    return {"labels": content_digest(project.labelled), "label lock": digest(lock)}


def _judge_identity(project: Project) -> Fingerprint:
    if project.params.judge.kind == "none":
        return {}
    from ragpin.answers.judges import judge_identity

    return {"judge identity": judge_identity(project.params.judge)}


RAGPIN = Source(_ragpin, paths=("${code}",))
CORPUS = Source(_corpus, ("corpus",), ("${corpus.path}",))
REVIEWED_QUERIES = Source(_reviewed, ("labels",), ("${labels.evalset}", REJECTED))
LABELS = Source(_labels, ("labels",), ("${labels.evalset}", LOCK))
MEASURES = Source(
    lambda project: {"measures": sorted(project.params.measures)},
    params=("score", "gate.measures", "gate.floors"),
)
JUDGE_IDENTITY = Source(_judge_identity)
