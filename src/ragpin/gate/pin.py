"""The pinned baseline, which stops a series of small drops."""

import msgspec

from ragpin.gate.rules import Rules
from ragpin.measures.results import Results


class Pin(Results, kw_only=True):
    reason: str
    rules: Rules


def pin(results: Results, rules: Rules, reason: str) -> Pin:
    queries = [msgspec.structs.replace(query, hits=[]) for query in results.queries]
    return Pin(results.inputs, results.libraries, queries=queries, reason=reason, rules=rules)
