"""Rows that cannot be anchored, set aside with the reason."""

from ragpin.labels.evalset import Query, Row
from ragpin.labels.resolve import Resolver

_REASON = "reason"
# For rows that have a `reason` of their own.
_OUR_REASON = "ragpin_reason"


def why_unanchored(resolver: Resolver, query: Query) -> str | None:
    findings = (resolver.locate(label) for label in query.labels)
    return next((it.reason for it in findings if not it.automatic), None)


def with_reason(row: Row, reason: str) -> Row:
    return row | {_OUR_REASON if _REASON in row else _REASON: reason}


def without_reason(row: Row) -> Row:
    ours = _OUR_REASON if _OUR_REASON in row else _REASON
    return {name: value for name, value in row.items() if name != ours}
