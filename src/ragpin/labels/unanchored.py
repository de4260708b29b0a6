"""Rows that cannot be anchored, set aside with the reason."""

from ragpin.errors import UserError
from ragpin.labels.evalset import Query, Row
from ragpin.labels.resolve import Resolver

_REASON = "reason"
# For rows that have a `reason` of their own.
_OUR_REASON = "ragpin_reason"


def sort_out(
    resolver: Resolver, queries: list[Query], name: object, all_may_fail: bool = False
) -> tuple[list[Query], dict[int, Row]]:
    """Return the queries that can be anchored, and by line the others' rows with the reason."""
    anchored, others = [], {}
    for query in queries:
        findings = (resolver.locate(label) for label in query.labels)
        if failed := next((finding for finding in findings if not finding.automatic), None):
            row = query.source.fields
            field = _OUR_REASON if _REASON in row else _REASON
            others[query.source.line] = row | {field: failed.reason}
        else:
            anchored.append(query)
    if others and not (anchored or all_may_fail):
        first = queries[0].source
        raise UserError(
            f"{first.place}: {list(others[first.line].values())[-1]} No row of {name} fits the "
            "corpus. Check that its document IDs are paths below the corpus's folder. A SQuAD file "
            "brings its own documents: give it as --corpus, or import it --with-documents."
        )
    return anchored, others


def without_reason(row: Row) -> Row:
    """Return the row as it was before it was set aside."""
    ours = _OUR_REASON if _OUR_REASON in row else _REASON
    return {name: value for name, value in row.items() if name != ours}
