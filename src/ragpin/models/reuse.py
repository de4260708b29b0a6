"""Reusing the stored rows that may have cost money: questions, answers and verdicts."""

from collections.abc import Callable, Mapping
from typing import Protocol, TypeVar

from ragpin.errors import UserError
from ragpin.models.client import Estimate
from ragpin.progress import log


class Paid(Protocol):
    @property
    def problem(self) -> str:
        """Say why the call for this row failed, if it did."""
        ...


Q = TypeVar("Q")
R = TypeVar("R", bound=Paid)


def reuse_or_ask(
    wanted: Mapping[str, Q], stored: Mapping[str, R], ask: Callable[[list[Q]], list[R]]
) -> dict[str, R]:
    """Return a row for each wanted key, asking only for those that are not stored.

    A stored failure is tried again, and stays as it is where the model is out of reach. That is
    what lets a clone without a key reproduce the results.
    """

    def fresh(keys: list[str]) -> dict[str, R]:
        return dict(zip(keys, ask([wanted[key] for key in keys]), strict=True)) if keys else {}

    rows = {key: stored[key] for key in wanted if key in stored}
    failed = [key for key, row in rows.items() if row.problem]
    rows |= fresh([key for key in wanted if key not in rows])
    try:
        rows |= fresh(failed)
    except UserError as error:
        log.info("Earlier failures were not tried again: %s", error)
    except Estimate:
        pass  # an estimate is about new work
    return rows
