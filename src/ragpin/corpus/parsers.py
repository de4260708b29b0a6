"""From one file to its text."""

from collections.abc import Callable
from pathlib import Path

from ragpin.errors import UserError
from ragpin.progress import log
from ragpin.text.records import read_text
from ragpin.text.tables import refuse_if_inflating
from ragpin.text.wording import count

LARGEST_MB = 200
PLAIN = (".md", ".markdown", ".mdx", ".txt", ".text", ".rst")


def _html(path: Path) -> str:
    from ragpin.corpus.html import html_text

    content = path.read_bytes()
    text = html_text(content)
    if "\ufffd" in text and "\ufffd".encode() not in content and b"fffd" not in content.lower():
        raise UserError(f"{path} is not in the encoding that it declares. Save it as UTF-8.")
    return text


def _docx(path: Path) -> str:
    import mammoth

    from ragpin.corpus.html import html_text

    refuse_if_inflating(path)
    with path.open("rb") as file:
        return html_text(mammoth.convert_to_html(file, convert_image=lambda image: []).value)


def _pdf(path: Path) -> str:
    import pypdfium2

    with pypdfium2.PdfDocument(path) as document:
        pages = [page.get_textpage().get_text_range().strip() for page in document]
    if not any(pages):
        raise UserError(f"{path} has no text, as a scan has none. Run OCR on it, or exclude it.")
    if blank := pages.count(""):
        log.warning("%s has %s without text.", path, count(blank, "page"))
    # PDFium marks the hyphen of a word that is broken across lines.
    return "\n\n".join(filter(None, pages)).replace("\ufffe", "").replace("\x02", "")


PARSERS: dict[str, Callable[[Path], str]] = {
    ".html": _html,
    ".htm": _html,
    ".docx": _docx,
    ".pdf": _pdf,
}
SUFFIXES = (*PLAIN, *PARSERS)


def refuse_if_large(size: int, name: object) -> None:
    if size > LARGEST_MB * 10**6:
        raise UserError(f"{name} is over the limit of {LARGEST_MB} MB. Split it, or exclude it.")


def parse(path: Path) -> str:
    if (parser := PARSERS.get(path.suffix.lower())) is None:
        return read_text(path)
    try:
        return parser(path)
    except UserError:
        raise
    except Exception as error:  # each parser has its own ways to say that a file is damaged
        raise UserError(f"{path} cannot be read ({error}). Repair it, or exclude it.") from None
