"""Labels and migrations, for people."""

from ragpin.labels.outcomes import Resolution
from ragpin.text.wording import count, excerpt

MOST_LISTED = 10


def undecided_message(undecided: list[Resolution]) -> str:
    lines = [f"{count(len(undecided), 'label')} cannot be placed without a decision."]
    for it in undecided[:MOST_LISTED]:
        quote = f" {excerpt(it.label.quote, 60)!r}" if it.label.quote else ""
        place = it.query.source.place if it.query else ""
        lines.append(
            f"  {place}: {it.query_id}{quote} is {it.finding.outcome}: {it.finding.reason}"
        )
    if len(undecided) > MOST_LISTED:
        lines.append(f"  and {len(undecided) - MOST_LISTED:,} more")
    return "\n".join([*lines, "Next: ragpin migrate"])
