"""Scoring a grid of params in one process. Points share whatever their params allow."""

from itertools import product
from math import prod
from typing import Any

from ragpin.errors import UserError
from ragpin.gate.sweep import Sweep, rank
from ragpin.measures.diagnosis import query_results
from ragpin.measures.names import Measure
from ragpin.measures.results import QueryResult
from ragpin.pipeline.lookups import keep_generated
from ragpin.pipeline.runner import Made, Runner
from ragpin.pipeline.stages.score import scorer_of
from ragpin.pipeline.stages.synth import GENERATED
from ragpin.progress import track
from ragpin.project.params import Params, parse_yaml

MOST_POINTS = 1000
# From the costliest to change, which is also the order that points are worked through in.
SECTIONS = ("corpus", "chunk", "index", "retriever", "context")
ALWAYS = ("context.recall", "context.precision", "context.chars", "doc.recall@5")


def sweep(
    runner: Runner, grid: dict[str, str], measure: str | None, floors: dict[str, float]
) -> Sweep:
    """Rank a grid, which has each param's values as YAML between commas."""
    if any(query.labels for query in runner.project.labelled):
        runner.given[GENERATED] = Made([], {})
    else:
        keep_generated(runner)
    points = [(point, runner.with_params(point)) for point in _points(grid)]
    for key in grid:
        _refuse_if_unread(key, [varied.project.params for _, varied in points])
    measures = list(dict.fromkeys([*filter(None, [measure]), *floors, *ALWAYS]))
    for name in measures:
        Measure.parse(name)

    def results_of(varied: Runner) -> list[QueryResult]:
        context = varied.project.params.context
        return query_results(scorer_of(varied), measures, context, explain=False)

    today = results_of(runner)
    has_evidence = any(ALWAYS[0] in query.measures for query in today)
    tried: list[tuple[dict[str, Any], list[QueryResult]]] = [({}, today)]
    for point, varied in track(points, "Points", len(points)):
        if varied.project.params != runner.project.params:
            tried.append((point, results_of(varied)))
    return rank(today, tried, measure or ALWAYS[0 if has_evidence else -1], floors)


def _refuse_if_unread(key: str, grid: list[Params]) -> None:
    """A table of equal rows would pass for the finding that the param does not matter."""
    section, _, name = key.partition(".")
    if section in ("retriever", "context"):
        return
    builtin = [params for params in grid if params.retriever.kind == "builtin"]
    if not builtin:
        reader = f"retriever.kind {grid[0].retriever.kind!r}"
    elif section != "corpus" and not any(getattr(each, section).reads(name) for each in builtin):
        reader = f"{section}.kind {getattr(builtin[0], section).kind!r}"
    else:
        return
    raise UserError(f"{reader} does not read {key}, so every value would give the same hits.")


def _points(grid: dict[str, str]) -> list[dict[str, Any]]:
    for key in grid:
        if key.partition(".")[0] not in SECTIONS or "." not in key:
            raise UserError(
                f"{key} cannot change retrieval. Sweep params of: {', '.join(SECTIONS)}."
            )
    keys = sorted(grid, key=lambda key: SECTIONS.index(key.partition(".")[0]))
    axes = [parse_yaml(f"values: [{grid[key]}]", key)["values"] for key in keys]
    if not 0 < (size := prod(map(len, axes))) <= MOST_POINTS:
        raise UserError(f"The grid has {size:,} points. Give from 1 to {MOST_POINTS:,}.")
    return [dict(zip(keys, point, strict=True)) for point in product(*axes)]
