"""SQuAD files, which hold both documents and questions."""

import re
from collections import Counter
from pathlib import Path

import msgspec

from ragpin.errors import UserError
from ragpin.formats.tables import kind_of, open_binary, read_lines


class Answer(msgspec.Struct):
    text: str
    answer_start: int | None = None


class Question(msgspec.Struct):
    question: str
    id: str | int | None = None
    answers: list[Answer] = []
    is_impossible: bool = False


class Paragraph(msgspec.Struct):
    context: str
    qas: list[Question] = []
    document_id: str | int | None = None


class _Article(msgspec.Struct):
    paragraphs: list[Paragraph]
    title: str | None = None


class _File(msgspec.Struct):
    data: list[_Article]


def is_squad(path: Path) -> bool:
    if kind_of(path) != ".json":
        return False
    with open_binary(path) as file:
        head = file.read(100_000)
    return bool(re.match(rb'[^\[]*"data"\s*:\s*\[', head)) and b'"paragraphs"' in head


def read_squad(path: Path) -> dict[str, Paragraph]:
    """Return the paragraphs, each under a document ID that can serve as a file name."""
    try:
        articles = msgspec.json.decode("".join(read_lines(path)), type=_File).data
    except msgspec.DecodeError as error:
        raise UserError(f"{path} is not in SQuAD's format: {error}.") from None
    paragraphs, seen = {}, Counter[str]()
    for article in articles:
        for paragraph in article.paragraphs:
            given = article.title if paragraph.document_id is None else paragraph.document_id
            name = re.sub(r"[^\w-]+", "_", str(given or "document"))[:100]
            seen[name] += 1
            paragraphs[f"{name}.txt" if seen[name] == 1 else f"{name}.{seen[name]}.txt"] = paragraph
    return paragraphs
