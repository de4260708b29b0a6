"""From a folder or a file of documents to their texts."""

from collections.abc import Iterator
from pathlib import Path

from ragpin.corpus.folders import list_documents, read_folder
from ragpin.corpus.parsers import SUFFIXES, OpenCache, refuse_if_large
from ragpin.corpus.settings import CorpusSettings
from ragpin.corpus.squad import is_squad, read_squad
from ragpin.errors import UserError
from ragpin.formats.cache import Cache
from ragpin.formats.columns import Aliases, Columns
from ragpin.formats.records import as_id, field_name, unix_lines
from ragpin.formats.tables import read_rows
from ragpin.progress import log
from ragpin.text.wording import count, some

Corpus = dict[str, str]
"""A corpus holds texts by document ID, in the order of their IDs."""

ID_FIELDS = ("id", "_id", "doc_id", "document_id")
TEXT_FIELDS = ("text", "content", "contents", "page_content", "body")


def read_corpus(
    path: Path,
    settings: CorpusSettings | None = None,
    names: list[str] | None = None,
    cache: OpenCache = lambda: Cache(None),
) -> Corpus:
    """Read a file of documents, or the files of a folder: all, or those with these `names`."""
    if not path.exists():
        raise UserError(f"The corpus {path} does not exist. Check corpus.path, or run: dvc pull")
    texts: Corpus = {}
    places: dict[str, str] = {}
    settings = settings or CorpusSettings()
    if path.is_dir():
        names = list_documents(path, settings) if names is None else names
        documents = read_folder(path, names, cache)
    else:
        documents = _table(path, settings)
    for place, doc_id, text in documents:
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
        for name, paragraph in read_squad(path).items():
            yield str(path), name, paragraph.context
        return
    ids = (field_name(settings.id_field),) if settings.id_field else ID_FIELDS
    bodies = (field_name(settings.text_field),) if settings.text_field else TEXT_FIELDS
    aliases = {"id": ids, "text": bodies}
    columns = None
    for place, _, row in read_rows(path, [*ids, *bodies]):
        columns = columns or _columns(row, aliases, settings)  # the first row decides for the file
        fields = columns.fields(row)
        for field, names in aliases.items():
            if field not in fields:
                raise UserError(
                    f"{place}: there is no {columns.found.get(field, names[0])!r} among "
                    f"{some(map(repr, row), 8)}. Add it, or name the field in corpus.{field}_field."
                )
        parts = [fields.get("title"), fields["text"]]
        if any(isinstance(part, list | dict | bytes) for part in parts):
            raise UserError(f"{place}: the text is not a string. Check corpus.text_field.")
        text = "\n\n".join(str(part) for part in parts if part not in (None, ""))
        refuse_if_large(len(text), place)
        yield place, as_id(fields["id"], place, columns.found["id"]), text


def _columns(row: dict[str, object], aliases: Aliases, settings: CorpusSettings) -> Columns:
    # BEIR's convention: a row with `_id` is its title and its text.
    is_beir = field_name(Columns(row, aliases).found.get("id", "")) == "_id"
    title = field_name(settings.title_field or ("title" if is_beir else ""))
    if not title:
        return Columns(row, aliases)
    return Columns([*row, title], {**aliases, "title": [title]})  # the first row may have none
