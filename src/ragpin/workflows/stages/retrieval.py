"""The stages from documents to the measures of retrieval."""

from ragpin.errors import UserError
from ragpin.labels.evalset import read_queries, rewrite
from ragpin.progress import log
from ragpin.project import build, fingerprint
from ragpin.project.dependencies import declare
from ragpin.project.files import write
from ragpin.project.layout import Project
from ragpin.project.rows import read_kept
from ragpin.synth.withheld import withheld_ids, without
from ragpin.text import wording


def snapshot(project: Project) -> None:
    from ragpin.project.documents import read_documents

    corpus = read_documents(project.corpus, project.params.corpus)
    content, checksum = build.encode_snapshot(corpus)
    write(project.snapshot, content)
    write(project.checksum, f"{checksum}  {project.relative(project.snapshot)}\n")
    log.info("%s", wording.count(len(corpus), "document"))


def chunk(project: Project) -> None:
    from ragpin.corpus.chunks import chunk_corpus

    corpus, inputs = build.read_snapshot(project.snapshot)
    declare(project, "chunk")
    chunks = chunk_corpus(corpus, project.params.chunk, project.root)
    build.write_table(project.chunks, chunks, fingerprint.after(project, "chunk", inputs))
    log.info("%s", wording.count(len(chunks), "chunk"))


def index(project: Project) -> None:
    from ragpin.retrieval.builtin import build_index

    chunks, inputs = build.read_table(project.chunks)
    declare(project, "index")
    built = build_index(chunks, project.located(project.params.index), project.embeddings)
    inputs |= {"model revision": built.revision} if built.revision else {}
    build.write_index(project.index, built, fingerprint.after(project, "index", inputs))


def synth(project: Project) -> None:
    settings = project.params.synth
    corpus, inputs = build.read_snapshot(project.snapshot)
    rows = []
    if settings.kind == "offline":
        from ragpin.synth import offline

        rows = offline.generate(corpus, settings)
    elif settings.kind == "llm":
        from ragpin.synth import questions

        stored = read_kept(project.synthetic, dict)
        rows = questions.generate(corpus, settings, project.client("synth"), stored)
    withheld = withheld_ids(read_queries(project.evalset), read_kept(project.rejected, dict))
    rows = without(rows, withheld)
    inputs |= fingerprint.withheld(withheld)
    write(project.synthetic, rewrite(b"", added=rows))
    inputs |= fingerprint.generated(read_queries(project.synthetic))
    build.write_rows(project.synthetic_inputs, fingerprint.after(project, "synth", inputs))
    log.info("%s generated", wording.queries(len(rows)))


def labels(project: Project) -> None:
    from ragpin.corpus.chunks import PLACE_COLUMNS, ChunkMap
    from ragpin.corpus.settings import ChunkSettings
    from ragpin.labels.evalset import check_together
    from ragpin.labels.migration import Migration
    from ragpin.labels.pages import pages_of
    from ragpin.labels.resolve import Resolver
    from ragpin.labels.truths import truths_of
    from ragpin.project.locks import read_lock
    from ragpin.report.labels import answer_warnings, undecided_message

    labelled, generated = read_queries(project.evalset), read_queries(project.synthetic)
    check_together(labelled, generated, project.evalset)
    lock = read_lock(project)
    corpus, corpus_inputs = build.read_snapshot(project.snapshot)
    chunks, chunk_inputs = build.read_table(project.chunks, PLACE_COLUMNS)
    asked = fingerprint.query_texts(labelled + generated)
    inputs = fingerprint.merge(
        corpus_inputs,
        chunk_inputs,
        build.read_rows(project.synthetic_inputs, dict)[1]["inputs"],
        fingerprint.code(project),
        fingerprint.generated(generated),
        fingerprint.labels(project, labelled),
        asked,
    )
    resolver = Resolver(pages_of(corpus), ChunkMap(chunks))
    migration = Migration(resolver, labelled, lock, ChunkSettings(**inputs["chunk"]))
    if migration.undecided:
        raise UserError(undecided_message(migration.undecided))
    if pending := migration.pending():
        log.warning("A migration is pending (%s). To keep it: ragpin migrate", pending)
    for warning in answer_warnings(migration):
        log.warning("%s", warning)
    # Keyword queries that come with no reference answer are not worth answering.
    texts = [(query.id, query.text, True) for query in labelled]
    texts += [(query.id, query.text, bool(query.reference_answer)) for query in generated]
    build.write_rows(project.queries, asked, sorted(texts))
    truths = truths_of(resolver, labelled, migration.resolutions, generated)
    outdated = sorted(migration.unsupported_answers())
    build.write_rows(project.labels, inputs, truths, pending=pending, outdated=outdated)


def retrieve(project: Project) -> None:
    from ragpin.corpus.chunks import PLACE_COLUMNS
    from ragpin.workflows.retrieving import retrieve_with

    declare(project, "retrieve")
    queries, header = build.read_rows(project.queries, tuple[str, str, bool])
    chunks, chunk_inputs = build.read_table(project.chunks, PLACE_COLUMNS)
    built, index_inputs = build.read_index(project.index)
    built = built._replace(settings=project.located(project.params.index))
    inputs = fingerprint.merge(
        header["inputs"],
        chunk_inputs,
        index_inputs,
        fingerprint.code(project),
        fingerprint.retriever(project),
    )
    texts = {name: text for name, text, _ in queries}

    def corpus() -> dict[str, str]:
        documents, their_inputs = build.read_snapshot(project.snapshot)
        fingerprint.merge(inputs, their_inputs)
        return documents

    run = retrieve_with(project, project.params.retriever, texts, corpus, chunks, lambda: built)
    build.write_table(project.run, run, inputs)


def score(project: Project) -> None:
    from ragpin.measures import curves
    from ragpin.measures.diagnosis import query_results
    from ragpin.measures.results import Results
    from ragpin.measures.scorer import Scorer
    from ragpin.measures.truth import Truth
    from ragpin.project.requirements import library_versions
    from ragpin.project.results import write_results

    truths, header = build.read_rows(project.labels, Truth)
    run, run_inputs = build.read_table(project.run)
    inputs = fingerprint.merge(
        header["inputs"], run_inputs, fingerprint.code(project), fingerprint.scoring(project)
    )
    if inputs["retriever"]["kind"] == "run":  # its author may know nothing of generated queries
        asked = set(run["query_id"].unique().to_pylist())
        if not any(truth.generated and truth.id in asked for truth in truths):
            truths = [truth for truth in truths if not truth.generated]
        if missing := [truth.id for truth in truths if truth.docs and truth.id not in asked]:
            log.warning(
                "The run lacks %s, which score 0: %s",
                wording.queries(len(missing)),
                wording.some(missing),
            )
    scorer = Scorer(truths, run)
    queries = query_results(scorer, inputs["measures"], project.params.context)
    for name, x, curve in (
        ("recall_by_k", "k", curves.recall_by_k(scorer)),
        ("context_recall_by_size", "chars", curves.context_recall_by_size(scorer)),
    ):
        lines = [f"{x},recall", *(f"{at},{value}" for at, value in curve)]
        write(project.plots / f"{name}.csv", "\n".join(lines) + "\n")
    results = Results(
        inputs,
        library_versions(),
        scorer.absent,
        header["pending"],
        header["outdated"],
        queries=queries,
    )
    write_results(project, results)
    for family, why in scorer.absent.items():
        log.info("%s.* is absent: %s.", family, why)
