"""Generated queries that a person has accepted or rejected, and that must not come back."""

from typing import Any

from ragpin.labels.evalset import Query

Row = dict[str, Any]
_BOOKKEEPING = ("empty_passages", "short_of")


def withheld_ids(labelled: list[Query], rejected: list[Row]) -> set[str]:
    """Return the IDs of the generated queries that were moved to the eval set or rejected."""
    origins = (query.source.fields.get("origin") for query in labelled)
    return {
        str(row["id"]) for row in (*origins, *rejected) if isinstance(row, dict) and "id" in row
    }


def without(rows: list[Row], ids: set[str]) -> list[Row]:
    """Return the rows that have none of these IDs. The first keeps the notes about the whole run.

    A passage that has lost all its questions is noted as empty, so no model is asked again.
    """
    kept = [row for row in rows if row["id"] not in ids]
    if kept and len(kept) < len(rows):
        kept[0] |= {name: rows[0][name] for name in _BOOKKEEPING if name in rows[0]}
        emptied = {row.get("passage") for row in rows} - {row.get("passage") for row in kept}
        if emptied:
            noted = kept[0].get("empty_passages", {}) | dict.fromkeys(emptied, "unusable")
            kept[0]["empty_passages"] = dict(sorted(noted.items()))
    return kept
