"""From one file to its text."""

import io
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import msgspec

from ragpin.errors import UserError
from ragpin.formats.cache import Cache
from ragpin.formats.records import read_text
from ragpin.formats.tables import refuse_if_inflating
from ragpin.progress import log, track
from ragpin.shards import batched, run_shards
from ragpin.text.digest import digest
from ragpin.text.wording import count

LARGEST_MB = 200
FILES_PER_SHARD, FILES_IN_MEMORY = 8, 512
PLAIN = (".md", ".markdown", ".mdx", ".txt", ".text", ".rst")
_LIBRARIES = ("mammoth", "pypdfium2", "selectolax")

OpenCache = Callable[[], Cache]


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
        notes.append(f"has {count(blank, 'page')} without text.")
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


class Parsed(NamedTuple):
    text: str
    notes: list[str]
    """Each note continues a sentence that begins with the file's name."""


def parse_all(paths: list[Path], cache: OpenCache) -> Iterator[str]:
    """Yield each file's text, in order. Those that need a parser are cached by their content."""
    parsed = _parse_rich([path for path in paths if path.suffix.lower() in PARSERS], cache)
    for path in track(paths, "Reading documents", len(paths)):
        yield next(parsed) if path.suffix.lower() in PARSERS else read_text(path)


def _parse_rich(paths: list[Path], open_cache: OpenCache) -> Iterator[str]:
    for path in paths:
        refuse_if_inflating(path)
    cache, method = open_cache(), _method()
    for wave in batched(paths, FILES_IN_MEMORY):
        contents = {path: path.read_bytes() for path in wave}
        keys = {path: method + path.suffix.lower() + digest(contents[path]) for path in wave}
        stored = cache.get(keys.values())
        # Workers get the bytes, so they need not see these files.
        missing = [(path, contents[path]) for path in wave if keys[path] not in stored]
        shards = batched(missing, FILES_PER_SHARD)
        for done in run_shards(_parse_shard, None, shards, "Parsing batches", holds_gil=True):
            fresh = {keys[path]: msgspec.msgpack.encode(parsed) for path, parsed in done.items()}
            cache.put(fresh)
            stored |= fresh
        for path in wave:
            text, notes = msgspec.msgpack.decode(stored[keys[path]], type=Parsed)
            for note in notes:
                log.warning("%s %s", path, note)
            yield text


def _method() -> str:
    """Hash the parsers' code and libraries, so that a better parser meets no old text."""
    from importlib import metadata

    code = [Path(__file__).with_name(name).read_text("utf-8") for name in ("parsers.py", "html.py")]
    return digest([code, [metadata.version(name) for name in _LIBRARIES]])


def _parse_shard(_: None, files: Sequence[tuple[Path, bytes]]) -> dict[Path, Parsed]:
    parsed = {}
    for path, content in files:
        notes: list[str] = []
        try:
            parsed[path] = Parsed(PARSERS[path.suffix.lower()](path, content, notes), notes)
        except UserError:
            raise
        except Exception as error:  # each parser has its own ways to say that a file is damaged
            raise UserError(f"{path} cannot be read ({error}). Repair it, or exclude it.") from None
    return parsed
