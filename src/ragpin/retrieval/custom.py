"""A team's own retriever."""

from pathlib import Path
from typing import Any

import pyarrow as pa

from ragpin.external.calls import call_all
from ragpin.external.settings import Request
from ragpin.retrieval.hits import HitPlacer
from ragpin.retrieval.runs import SCHEMA
from ragpin.retrieval.settings import RetrieverSettings
from ragpin.text.wording import excerpt


def search_custom(
    settings: RetrieverSettings, placer: HitPlacer, queries: dict[str, str], cwd: Path
) -> pa.Table:
    depth = settings.depth
    requests = [
        Request(
            f"The retriever failed on query {query_id} ({excerpt(text)!r})",
            {"query": text, "k": depth},
            ["--k", str(depth), "--", text] if text.startswith("-") else [text, "--k", str(depth)],
        )
        for query_id, text in queries.items()
    ]
    replies = call_all(settings, requests, lambda reply: placer.place(reply, depth), cwd)
    rows: list[Any] = [
        (query_id, *hit) for query_id, hits in zip(queries, replies, strict=True) for hit in hits
    ]
    return pa.table(list(zip(*rows, strict=True)), schema=SCHEMA) if rows else SCHEMA.empty_table()
