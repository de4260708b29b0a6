"""Getting a project's answers."""

import pyarrow as pa

from ragpin.answers.answerers import DEFAULT_PROMPT, answer_all, answer_keys, check_prompt
from ragpin.answers.cases import Answer, Case
from ragpin.answers.contexts import contexts_of
from ragpin.corpus.readers import Corpus
from ragpin.project import fingerprint
from ragpin.project.layout import Project
from ragpin.project.rows import read_kept
from ragpin.text.digest import digest
from ragpin.text.records import read_text


def cases_of(
    project: Project, queries: dict[str, str], run: pa.Table, corpus: Corpus
) -> tuple[list[Case], str]:
    """What the answerer is asked, or else why it is asked nothing."""
    settings = project.params.answer
    if settings.kind == "none":
        return [], ""
    if run["start"].null_count and not settings.is_own:
        return [], "hits are only document IDs"
    contexts = contexts_of(run, corpus, project.params.context)
    return [Case(name, text, contexts.get(name, [])) for name, text in queries.items()], ""


def answers_for(project: Project, cases: list[Case], estimating: bool = False) -> list[Answer]:
    settings, source = project.params.answer, _source(project)
    stored = [] if settings.kind == "extractive" else read_kept(project.answers, Answer)
    return answer_all(
        cases, settings, lambda: project.client("answer", estimating), stored, source, project.root
    )


def kept_answers(project: Project, cases: list[Case]) -> list[Answer | None]:
    """For each case, the committed row that still holds."""
    stored = {row.key: row for row in read_kept(project.answers, Answer)}
    return [stored.get(key) for key in answer_keys(cases, project.params.answer, _source(project))]


def _source(project: Project) -> str:
    settings = project.params.answer
    if settings.kind == "llm" and settings.prompt:
        return check_prompt(read_text(project.root / settings.prompt), settings.prompt)
    return digest(fingerprint.after(project, "answer", {})) if settings.is_own else DEFAULT_PROMPT
