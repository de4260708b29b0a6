"""From one file to its text."""

import io
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from ragpin.errors import UserError
from ragpin.progress import log, track
from ragpin.shards import batched, run_shards
from ragpin.text.records import read_text
from ragpin.text.tables import refuse_if_inflating
from ragpin.text.wording import count

LARGEST_MB = 200
FILES_PER_SHARD, FILES_IN_MEMORY = 8, 512
PLAIN = (".md", ".markdown", ".mdx", ".txt", ".text", ".rst")


def _html(path: Path, content: bytes, notes: list[str]) -> str:
    from ragpin.corpus.html import html_text

    text = html_text(content)
    if "\ufffd" in text and "\ufffd".encode() not in content and b"fffd" not in content.lower():
        raise UserError(f"{path} is not in the encoding that it declares. Save it as UTF-8.")
    return text


def _docx(path: Path, content: bytes, notes: list[str]) -> str:
    import mammoth

    from ragpin.corpus.html import html_text

    return html_text(
        mammoth.convert_to_html(io.BytesIO(content), convert_image=lambda image: []).value
    )


def _pdf(path: Path, content: bytes, notes: list[str]) -> str:
    import pypdfium2

    with pypdfium2.PdfDocument(content) as document:
        pages = [page.get_textpage().get_text_range().strip() for page in document]
    if not any(pages):
        raise UserError(f"{path} has no text, as a scan has none. Run OCR on it, or exclude it.")
    if blank := pages.count(""):
        notes.append(f"{path} has {count(blank, 'page')} without text.")
    # PDFium marks the hyphen of a word that is broken across lines.
    return "\n\n".join(filter(None, pages)).replace("\ufffe", "").replace("\x02", "")


PARSERS: dict[str, Callable[[Path, bytes, list[str]], str]] = {
    ".html": _html,
    ".htm": _html,
    ".docx": _docx,
    ".pdf": _pdf,
}
SUFFIXES = (*PLAIN, *PARSERS)


def refuse_if_large(size: int, name: object) -> None:
    if size > LARGEST_MB * 10**6:
        raise UserError(f"{name} is over the limit of {LARGEST_MB} MB. Split it, or exclude it.")


def parse_all(paths: list[Path]) -> Iterator[str]:
    """In order. Workers get the bytes, so they need not see these files."""
    parsed = _parse_rich([path for path in paths if path.suffix.lower() in PARSERS])
    for path in track(paths, "Reading documents", len(paths)):
        yield next(parsed) if path.suffix.lower() in PARSERS else read_text(path)


def _parse_rich(paths: list[Path]) -> Iterator[str]:
    for path in paths:
        refuse_if_inflating(path)
    for wave in batched(paths, FILES_IN_MEMORY):
        shards = batched([(path, path.read_bytes()) for path in wave], FILES_PER_SHARD)
        for texts, notes in run_shards(
            _parse_shard, None, shards, "Parsing batches", holds_gil=True
        ):
            for note in notes:
                log.warning("%s", note)
            yield from texts


def _parse_shard(_: None, files: Sequence[tuple[Path, bytes]]) -> tuple[list[str], list[str]]:
    texts, notes = [], list[str]()
    for path, content in files:
        try:
            texts.append(PARSERS[path.suffix.lower()](path, content, notes))
        except UserError:
            raise
        except Exception as error:  # each parser has its own ways to say that a file is damaged
            raise UserError(f"{path} cannot be read ({error}). Repair it, or exclude it.") from None
    return texts, notes
