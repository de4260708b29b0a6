"""Looking at hits: for any question, and for a query that was scored."""

from ragpin.errors import UserError, suggestion
from ragpin.pipeline.lookups import current_results, texts_for
from ragpin.pipeline.runner import Runner
from ragpin.pipeline.stages import retrieve
from ragpin.pipeline.stages.chunk import CHUNKS
from ragpin.pipeline.stages.snapshot import SNAPSHOT
from ragpin.report.queries import QueryView, SearchHit


def search(runner: Runner, query: str, k: int) -> list[SearchHit]:
    if not query.strip():
        raise UserError("The query is empty. Type a question.")
    hits = []
    for rank, hit in enumerate(retrieve.search(runner, {"search": query}, k).to_pylist(), 1):
        doc_id, start, end, row = hit["doc_id"], hit["start"], hit["end"], hit["chunk"]
        chunk_id = None if row is None else runner[CHUNKS].ids[row]
        text = None if start is None else runner[SNAPSHOT].corpus[doc_id][start:end]
        hits.append(SearchHit(rank, doc_id, chunk_id, start, end, hit["score"], text))
    return hits


def show(runner: Runner, query_id: str) -> QueryView:
    results = current_results(runner)
    by_id = {result.id: result for result in results.queries}
    if query_id not in by_id:
        raise UserError(f"There is no query {query_id!r}.{suggestion(query_id, by_id)}")
    return texts_for(runner, results).view(by_id[query_id])
