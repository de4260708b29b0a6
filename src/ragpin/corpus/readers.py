"""From a folder or a file of documents to their texts."""

from collections.abc import Iterator
from pathlib import Path

from ragpin.corpus.folders import read_folder
from ragpin.corpus.parsers import SUFFIXES, refuse_if_large
from ragpin.corpus.settings import CorpusSettings
from ragpin.corpus.squad import is_squad, read_squad
from ragpin.errors import UserError
from ragpin.progress import log
from ragpin.text.records import as_id, field_name, first_of, unix_lines
from ragpin.text.tables import read_rows
from ragpin.text.wording import count, some

Corpus = dict[str, str]
"""Texts by document ID, in the order of their IDs."""

ID_FIELDS = ("id", "_id", "doc_id", "document_id")
TEXT_FIELDS = ("text", "content", "contents", "page_content", "body")


def read_corpus(path: Path, settings: CorpusSettings | None = None) -> Corpus:
    if not path.exists():
        raise UserError(f"The corpus {path} does not exist. Check corpus.path, or run: dvc pull")
    texts: Corpus = {}
    places: dict[str, str] = {}
    for place, doc_id, text in (read_folder if path.is_dir() else _table)(
        path, settings or CorpusSettings()
    ):
        if doc_id in texts:
            raise UserError(
                f"{place}: the document ID {doc_id!r} is already used at {places[doc_id]}. "
                "Give each document its own ID."
            )
        places[doc_id], texts[doc_id] = place, unix_lines(text)
    empty = [doc_id for doc_id, text in texts.items() if not text or text.isspace()]
    if len(empty) == len(texts):
        raise UserError(
            f"The corpus {path} holds no text. Add documents ({', '.join(SUFFIXES)}), "
            "or point corpus.path at them."
        )
    if empty:
        log.info("%s: %s", count(len(empty), "empty document"), some(empty))
    return dict(sorted(texts.items()))


def _table(path: Path, settings: CorpusSettings) -> Iterator[tuple[str, str, str]]:
    if is_squad(path):
        yield from ((str(path), name, it.context) for name, it in read_squad(path).items())
        return
    ids = (field_name(settings.id_field),) if settings.id_field else ID_FIELDS
    bodies = (field_name(settings.text_field),) if settings.text_field else TEXT_FIELDS
    for place, _, row in read_rows(path, [*ids, *bodies]):
        fields = {field_name(name): value for name, value in row.items()}
        id_field, text_field = first_of(ids, fields), first_of(bodies, fields)
        if not (id_field and text_field):
            lacking, key = (bodies, "text") if id_field else (ids, "id")
            raise UserError(
                f"{place}: there is no {lacking[0]!r} among {some(map(repr, row), 8)}. "
                f"Add it, or name the field in corpus.{key}_field."
            )
        ids, bodies = (id_field,), (text_field,)  # the first row decides for the file
        # BEIR's convention: a row with `_id` is its title and its text.
        title_field = field_name(settings.title_field or ("title" if id_field == "_id" else ""))
        parts = [fields.get(name) for name in (title_field, text_field)]
        if any(isinstance(part, list | dict | bytes) for part in parts):
            raise UserError(f"{place}: the text is not a string. Check corpus.text_field.")
        text = "\n\n".join(str(part) for part in parts if part not in (None, ""))
        refuse_if_large(len(text), place)
        yield place, as_id(fields[id_field], place, id_field), text
