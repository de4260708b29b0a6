"""The parts of a report. Their text is plain: each form escapes it in its own way."""

from dataclasses import dataclass, field
from typing import Literal

Tone = Literal["good", "warning", "bad"]


@dataclass
class Heading:
    text: str
    level: int = 2
    tone: Tone | None = None


@dataclass
class Paragraph:
    text: str
    tone: Tone | None = None


@dataclass
class Literally:
    """This text is shown as it is, like code."""

    text: str
    language: str = ""


@dataclass
class Bullets:
    items: list[str]


@dataclass
class Table:
    header: list[str]
    rows: list[list[str]]
    text_columns: int = 1
    """This many leading columns hold text. The numbers after them align right."""
    tones: list[Tone | None] = field(default_factory=list)


Block = Heading | Paragraph | Literally | Bullets | Table
