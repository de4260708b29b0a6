"""Pinning the baseline."""

from contextlib import suppress

from ragpin.errors import UserError
from ragpin.gate.pin import Pin, pin
from ragpin.pipeline.lookups import current_results, refuse_if_pending
from ragpin.pipeline.runner import Runner
from ragpin.project.results import read_pin, write_pin


def accept(runner: Runner, reason: str) -> Pin:
    if not reason.strip():
        raise UserError("The reason is empty. Say why these results should be the baseline.")
    project, results, previous = runner.project, current_results(runner), None
    refuse_if_pending(results)
    with suppress(UserError):  # accepting is also how a lost or conflicted baseline is replaced
        previous = read_pin(project)
    pinned = pin(results, project.params.gate.rules, reason.strip(), previous)
    write_pin(project, pinned)
    return pinned
