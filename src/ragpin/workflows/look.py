"""Looking at hits: for any question, and for a query that was scored."""

from ragpin.errors import UserError, suggestion
from ragpin.report.queries import QueryView, SearchHit
from ragpin.workflows.workspace import Workspace


def search(workspace: Workspace, query: str, k: int) -> list[SearchHit]:
    if not query.strip():
        raise UserError("The query is empty. Type a question.")
    hits = []
    for rank, hit in enumerate(workspace.search({"search": query}, k).to_pylist(), 1):
        doc_id, start, end, row = hit["doc_id"], hit["start"], hit["end"], hit["chunk"]
        chunk_id = None if row is None else workspace.chunks["chunk_id"][row].as_py()
        text = None if start is None else workspace.corpus[doc_id][start:end]
        hits.append(SearchHit(rank, doc_id, chunk_id, start, end, hit["score"], text))
    return hits


def show(workspace: Workspace, query_id: str) -> QueryView:
    results = {result.id: result for result in workspace.current_results().queries}
    if query_id not in results:
        raise UserError(f"There is no query {query_id!r}.{suggestion(query_id, results)}")
    return workspace.texts().view(results[query_id])
