"""A made-up production log whose retrieval breaks on the last day."""

import random
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from typing import Any, NamedTuple

USUAL_MISSES, LAST_DAY_MISSES = 0.1, 0.45
_FIRST_DAY = datetime(2026, 1, 1, tzinfo=UTC)
_FRAMES = ("{}", "{}", "{} please", "hi, {}", "quick question: {}", "{} (I am user@example.com)")
# These are asked more and more, and are in no eval set.
_NEW_TOPIC = [
    f"{verb} the {thing} in the mobile app"
    for verb in ("how do I reset", "where is", "cannot open", "how to turn off", "who can change")
    for thing in ("fingerprint unlock", "offline mode", "home screen widget", "dark theme")
]


class KnownAnswer(NamedTuple):
    query: str
    doc_id: str
    passage: str
    answer: str


def example_log(
    known: list[KnownAnswer], days: int, rows_a_day: int, seed: int
) -> Iterator[dict[str, Any]]:
    chance = random.Random(seed)
    for day in range(days):
        for _ in range(rows_a_day):
            asked, *found = chance.choices(known, k=4)
            query = asked.query
            if chance.random() > (LAST_DAY_MISSES if day == days - 1 else USUAL_MISSES):
                found.insert(chance.choice([0, 0, 1]), asked)
            if chance.random() < 0.12 * day / days:
                query = chance.choice(_NEW_TOPIC)
            yield {
                "time": (_FIRST_DAY + timedelta(day + chance.random())).isoformat(),
                "query": chance.choice(_FRAMES).format(query),
                "hits": [hit.doc_id for hit in found],
                "contexts": [hit.passage for hit in found],
                "answer": asked.answer,
            }
