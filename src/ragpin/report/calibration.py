"""A judge's agreement with people."""

from collections.abc import Iterator

import msgspec

from ragpin.answers.calibration import Agreement
from ragpin.report.blocks import Block, Bullets, Heading, Paragraph, Table
from ragpin.text.wording import excerpt


class Calibrated(msgspec.Struct):
    judge: str
    measures: dict[str, Agreement | None]
    unscored: int
    abstained: int
    failures: list[str]

    def as_data(self) -> dict[str, object]:
        """Return it for JSON, with each measure as a field of its own."""
        fields = msgspec.structs.asdict(self)
        measures = fields.pop("measures")
        return fields | measures


def calibration_blocks(result: Calibrated) -> Iterator[Block]:
    measured = {name: found for name, found in result.measures.items() if found}
    yield Heading(f"The judge {result.judge} against people, with 95% intervals")
    statistics = ("auc", "spearman", "kappa")
    rows = [
        [name, f"{found.n:,}", *(_cell(found, statistic) for statistic in statistics)]
        for name, found in measured.items()
    ]
    yield Table(["measure", "answers", "AUC", "Spearman", "kappa"], rows)
    yield Paragraph(f"Left out: {result.abstained:,} abstentions and {result.unscored:,} unscored.")
    for name, found in measured.items():
        if found.disagreements:
            yield Heading(f"The worst disagreements on {name}")
            yield Bullets(
                [
                    f"{case.place}: a person {case.human:.2f}, the judge {case.judge:.2f}. "
                    f"{excerpt(case.query)} → {excerpt(case.answer)} ({excerpt(case.reason, 160)})"
                    for case in found.disagreements
                ]
            )
    yield from (Paragraph(failure, "bad") for failure in result.failures)


def _cell(found: Agreement, statistic: str) -> str:
    if (value := getattr(found, statistic)) is None:
        return "undefined"
    return "{:.3f} ({:.2f} to {:.2f})".format(value, *found.intervals[statistic])
