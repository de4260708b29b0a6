"""A team's own retriever."""

from pathlib import Path

import pyarrow as pa

from ragpin.adapters.asking import ask_all
from ragpin.adapters.requests import Home, Memory, Request
from ragpin.errors import UserError
from ragpin.retrieval.hits import HitPlacer
from ragpin.retrieval.runs import run_from
from ragpin.retrieval.settings import RetrieverSettings
from ragpin.text.wording import excerpt, some


def search_own(
    settings: RetrieverSettings,
    placer: HitPlacer,
    queries: dict[str, str],
    home: Home,
    memory: Memory | None,
) -> pa.Table:
    """Return the run that a team's function, command or service gives for these queries."""
    depth = settings.depth
    requests = [
        Request(
            f"The retriever failed on query {query_id} ({excerpt(text)!r})",
            {"query": text, "k": depth},
            ["--k", str(depth), "--", text] if text.startswith("-") else [text, "--k", str(depth)],
        )
        for query_id, text in queries.items()
    ]
    replies = ask_all(settings, requests, lambda reply: placer.place(reply, depth), home, memory)
    return run_from(dict(zip(queries, replies, strict=True)))


def search_file(path: Path, depth: int, placer: HitPlacer, queries: dict[str, str]) -> pa.Table:
    """Return the run that some other program wrote to a file."""
    from ragpin.formats.trec import encoded
    from ragpin.measures.run_files import read_hits

    written, placed = read_hits(path), {}
    for query_id in queries.keys() - written:
        if encoded(query_id) in written:
            written[query_id] = written[encoded(query_id)]
    if written.keys().isdisjoint(queries):
        raise UserError(f"{path} has none of the IDs {some(queries, 3)}. Check its query IDs.")
    for query_id in queries:
        try:
            placed[query_id] = placer.place(written.get(query_id, []), depth)
        except UserError as error:
            raise UserError(f"{path}, query {query_id}: {error}") from None
    return run_from(placed)
