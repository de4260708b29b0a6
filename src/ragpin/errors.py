"""The one error that users are meant to see."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches


class UserError(Exception):
    """The input or state is bad. The message names the place and the fix; commands exit with 2."""


class Unreachable(UserError):
    """A model or a service cannot be asked from here: its key is missing, or it does not answer."""


@contextmanager
def prefixed(failure: str) -> Iterator[None]:
    """Begin the message of an error in this block by saying what failed."""
    try:
        yield
    except UserError as error:
        raise UserError(f"{failure}: {error}") from None


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Turn a failed import into advice to install this extra."""
    try:
        yield
    except ImportError as error:
        raise UserError(
            f"{error.name} is not installed. Install ragpin again with its extra [{extra}], "
            f'as in: pip install ".[{extra}]"'
        ) from None


def suggestion(wrong: str, known: Iterable[str]) -> str:
    """Return a sentence that offers the nearest known name, or nothing when none is near."""
    by_lower = {name.lower(): name for name in known}
    near = get_close_matches(wrong.lower(), by_lower, n=1)
    return f" Did you mean {by_lower[near[0]]!r}?" if near else ""


def choices(wrong: str, known: Iterable[str]) -> str:
    """Return a sentence that offers the nearest of a few known names, or else all of them."""
    names = list(known)
    return suggestion(wrong, names) or f" Choose from: {', '.join(names)}."
