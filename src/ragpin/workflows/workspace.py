"""The project as its files are now, whether or not the pipeline has caught up."""

from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING

import msgspec

from ragpin.answers.cases import Answer, Verdict
from ragpin.corpus.readers import Corpus
from ragpin.errors import UserError
from ragpin.labels.evalset import Query, read_queries
from ragpin.measures.results import Results
from ragpin.project import build, fingerprint
from ragpin.project.documents import read_documents
from ragpin.project.formats import RECOMPUTE
from ragpin.project.layout import Project
from ragpin.project.locks import read_lock
from ragpin.project.results import read_results
from ragpin.project.rows import read_kept
from ragpin.report.queries import Texts
from ragpin.retrieval.index import Index
from ragpin.text.wording import some

if TYPE_CHECKING:
    import pyarrow as pa

    from ragpin.labels.resolve import Resolver


class Workspace:
    """Builds what is asked for in memory, and writes nothing."""

    def __init__(self, project: Project) -> None:
        self.project = project

    @cached_property
    def corpus(self) -> Corpus:
        return read_documents(self.project.corpus, self.project.params.corpus)

    @cached_property
    def checksum(self) -> str:
        return build.encode_snapshot(self.corpus)[1]

    @cached_property
    def labelled(self) -> list[Query]:
        return read_queries(self.project.evalset)

    @cached_property
    def generated(self) -> list[Query]:
        return read_queries(self.project.synthetic) if self.project.synthetic.exists() else []

    @cached_property
    def queries(self) -> dict[str, Query]:
        return {query.id: query for query in self.generated + self.labelled}

    def reread_labels(self) -> None:
        for name in ("labelled", "generated", "queries"):
            self.__dict__.pop(name, None)

    @cached_property
    def chunks(self) -> "pa.Table":
        from ragpin.corpus.chunks import chunk_corpus

        return chunk_corpus(self.corpus, self.project.params.chunk, self.project.root)

    @cached_property
    def index(self) -> Index:
        from ragpin.retrieval.builtin import build_index

        project = self.project
        wanted = fingerprint.after(project, "chunk", {"corpus": self.checksum})
        with suppress(UserError):
            stored, inputs = build.read_index(project.index)
            wanted |= fingerprint.model_revision(project, inputs)
            if inputs == fingerprint.after(project, "index", wanted):
                return stored._replace(settings=project.located(project.params.index))
        return build_index(self.chunks, project.located(project.params.index), project.embeddings)

    @cached_property
    def resolver(self) -> "Resolver":
        from ragpin.corpus.chunks import ChunkMap
        from ragpin.labels.pages import pages_of
        from ragpin.labels.resolve import Resolver

        return Resolver(pages_of(self.corpus), ChunkMap(self.chunks))

    def search(self, queries: dict[str, str], depth: int) -> "pa.Table":
        from ragpin.workflows.retrieving import retrieve_with

        settings = msgspec.structs.replace(self.project.params.retriever, depth=depth)
        return retrieve_with(
            self.project, settings, queries, lambda: self.corpus, self.chunks, lambda: self.index
        )

    def texts(self, with_corpus: bool = True, with_answers: bool = True) -> Texts:
        texts = Texts(self.queries, self.corpus if with_corpus else None)
        if with_corpus and with_answers:  # answers and verdicts quote the corpus
            texts.answers = {it.id: it for it in read_kept(self.project.answers, Answer)}
            texts.verdicts = {it.id: it for it in read_kept(self.project.verdicts, Verdict)}
        return texts

    def run_for(self, queries: dict[str, str]) -> "pa.Table":
        """The stored hits where they still hold, since asking again may cost."""
        import pyarrow.compute as pc

        with suppress(UserError):
            run, inputs = build.read_table(self.project.run)
            if inputs.items() <= self._inputs(inputs).items():
                return run.filter(pc.field("query_id").isin(list(queries) or [""]))
        return self.search(queries, self.project.params.retriever.depth)

    def _inputs(self, recorded: build.Inputs) -> build.Inputs:
        now = fingerprint.of_workspace(self.project, self.checksum, self.labelled, self.generated)
        return now | fingerprint.model_revision(self.project, recorded)

    def current_results(self, with_answers: bool = True) -> Results:
        """The stored results, provided that they come from the files as they are."""
        read_lock(self.project)
        self.checksum, self.queries  # noqa: B018  (bad input is a better message than no results)
        results = read_results(self.project)
        _refuse_if_stale(results, now := self._inputs(results.inputs))
        if not with_answers:
            return results
        answers = read_results(self.project, "answers")
        _refuse_if_stale(answers, fingerprint.of_answers(self.project, now))
        return results.joined(answers)

    def settled_results(self, with_answers: bool = True) -> Results:
        results = self.current_results(with_answers)
        if results.pending:
            raise UserError(f"A migration is pending ({results.pending}). Run: ragpin migrate")
        return results


def _refuse_if_stale(results: Results, now: build.Inputs) -> None:
    if changed := fingerprint.differences(results.inputs, now):
        raise UserError(f"The results are stale: {some(changed)} changed. {RECOMPUTE}")
