"""Checking that the retriever can be trusted with a gate."""

import shutil
import time
from collections.abc import Iterator

import pyarrow as pa

from ragpin.errors import UserError
from ragpin.measures.scorer import Scorer
from ragpin.measures.truth import Truth
from ragpin.pipeline.lookups import keep_generated
from ragpin.pipeline.runner import Runner
from ragpin.pipeline.stages import retrieve
from ragpin.pipeline.stages.snapshot import SNAPSHOT
from ragpin.report.blocks import Paragraph
from ragpin.text import wording


def doctor(runner: Runner, sample: int) -> Iterator[Paragraph]:
    """Yield findings about the retriever. Those with the tone `bad` are failures."""
    if not shutil.which("ragpin"):
        yield Paragraph(
            "ragpin is not on PATH, so dvc repro will fail. Activate its environment.", "warning"
        )
    known = runner.project.labelled or keep_generated(runner)
    if not known:
        raise UserError("There are no queries to try. Add some, or run: dvc repro")
    queries = {query.id: query.text for query in known[:: max(len(known) // sample, 1)][:sample]}
    runner.made(SNAPSHOT)  # a bad corpus is bad input, and no fault of the retriever
    try:
        first = retrieve.search(runner, queries)
        started = time.monotonic()
        # In another order, which also shows a retriever that remembers its last query.
        second = retrieve.search(runner, dict(reversed(queries.items())))
    except UserError as error:
        yield Paragraph(f"It fails, or does not match the snapshot. {error}", "bad")
        return
    seconds = (time.monotonic() - started) / len(queries)
    if not len(first):
        yield Paragraph(f"It returned nothing for any of {wording.queries(len(queries))}.", "bad")
        return
    yield Paragraph(f"It matches the snapshot: all {len(first):,} hits are in it.", "good")
    once, again = _rankings(first), _rankings(second)
    if unstable := [name for name in queries if once.get(name) != again.get(name)]:
        yield Paragraph(
            f"It is not deterministic: {len(unstable)} of {wording.queries(len(queries))} "
            f"got other hits the second time ({wording.some(unstable)}). "
            "Break ties by ID, and fix any seeds.",
            "bad",
        )
    else:
        yield Paragraph(f"It is deterministic on {wording.queries(len(queries))}.", "good")
    for family, why in Scorer([Truth(name, "") for name in queries], first).absent.items():
        yield Paragraph(f"{family}.* will be absent: {why}.", "warning")
    yield Paragraph(f"A query took {seconds * 1000:.0f} ms, start-up included.")


def _rankings(run: pa.Table) -> dict[str, list[object]]:
    places: dict[str, list[object]] = {}
    for hit in run.to_pylist():
        places.setdefault(hit["query_id"], []).append((hit["doc_id"], hit["start"], hit["end"]))
    return places
