"""Small pieces of the messages that ragpin prints."""

from collections.abc import Iterable


def count(number: int, singular: str, plural: str | None = None) -> str:
    """Write a number with its noun, as in "1 file" and "1,200 files"."""
    return f"{number:,} {singular if number == 1 else plural or singular + 's'}"


def queries(number: int) -> str:
    return count(number, "query", "queries")


def excerpt(text: str, width: int = 80) -> str:
    """Return the text on one line, cut to `width`."""
    line = " ".join(text.split())
    return line if len(line) <= width else line[: width - 1] + "…"


def some(names: Iterable[str], limit: int = 5) -> str:
    """List the first few names, and say how many more there are."""
    listed = list(names)
    more = f" and {len(listed) - limit:,} more" if len(listed) > limit else ""
    return ", ".join(listed[:limit]) + more
