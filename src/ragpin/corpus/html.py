"""The text of an HTML page, with headings, lists and table rows as Markdown has them."""

import re

from selectolax.lexbor import LexborHTMLParser, LexborNode

_NOT_CONTENT = (
    "script, style, template, noscript, svg, [hidden]:not([hidden=until-found i]), "
    "nav, [role=navigation i], div.navheader, div.navfooter"  # the last two are DocBook's
)
_BLOCKS = frozenset(
    "address article aside blockquote caption dd details div dl dt figcaption figure footer form "  # noqa: SIM905
    "h1 h2 h3 h4 h5 h6 header hr main ol p pre section summary table ul "
    "center fieldset legend option".split()
)
# These stand in for breaks, so that they are not collapsed with the source's own whitespace.
_LINE, _PARAGRAPH, _SPACE = "\x01", "\x02", "\x03"


def html_text(html: bytes | str) -> str:
    page = LexborHTMLParser(html, encoding=True)
    for unwanted in reversed(page.css(_NOT_CONTENT)):
        unwanted.decompose()
    title = page.css_first("title")
    pieces = [f"# {title.text()}{_PARAGRAPH}"] if title and not page.css_first("h1") else []
    stack: list[tuple[LexborNode | str, bool]] = [(page.body, False)] if page.body else []
    while stack:  # not recursive: generated pages nest deeply
        node, in_row = stack.pop()
        if isinstance(node, str):
            pieces.append(node)
        elif node.tag == "-text":
            pieces.append(node.text())
        elif node.tag == "pre" and not in_row:
            code = _code(node).strip("\n").replace("\n", _LINE + _SPACE).replace(" ", _SPACE * 2)
            pieces.append(f"{_PARAGRAPH}```{_LINE}{_SPACE}{code}{_LINE}```{_PARAGRAPH}")
        else:
            before, after = _frame(node, in_row)
            inside = in_row or (node.tag == "tr" and not node.css_first("table"))
            children = [(child, inside) for child in node.iter(include_text=True)]
            stack += [(after, False), *reversed(children), (before, False)]
    text = re.sub(r"[ \t\n\r\f]+", " ", "".join(pieces))
    text = re.sub(f"(?<={_LINE}-) ?[ {_PARAGRAPH}]+", " ", text)  # an item's first paragraph
    text = re.sub(f"[ {_LINE}{_PARAGRAPH}]{{2,}}|[{_LINE}{_PARAGRAPH}]", _break, text)
    return text.replace(f"\n{_SPACE}", "\n").replace(_SPACE * 2, " ").strip()


def _code(pre: LexborNode) -> str:
    """Return the text of a `pre` element, with its own line breaks."""
    pieces = ["\n"]
    stack: list[LexborNode | str] = [pre]
    while stack:
        node = stack.pop()
        if isinstance(node, str):
            if node and not (node == _LINE and pieces[-1].endswith("\n")):
                pieces.append("\n" if node == _LINE else node)
        elif node.tag in ("-text", "br"):
            stack.append("\n" if node.tag == "br" else node.text())
        else:
            is_block = node.tag in _BLOCKS or node.tag in ("li", "tr")
            before, after = (_LINE, _LINE) if is_block else _marks(node)
            stack += [after, *reversed(list(node.iter(include_text=True))), before]
    return "".join(pieces)


def _marks(node: LexborNode) -> tuple[str, str]:
    """Return the signs around text that would change its meaning by running into its neighbours."""
    if node.tag not in ("del", "s", "strike", "sup", "sub") or not (text := node.text().strip()):
        return "", ""
    if node.tag == "sub":  # H2O is what people search for, but 101 in base 2 is not 1012
        follows_digit = node.prev and (node.prev.text() or "")[-1:].isdigit()
        return "_" if follows_digit else "", ""
    if node.tag != "sup":
        return "~~", "~~"
    if re.fullmatch(r"st|nd|rd|th|\[.*\]|\W+", text):  # ordinals, footnotes and signs
        return "", ""
    return ("^", "") if re.fullmatch(r"\W?[\w.,]+", text) else ("^(", ")")


def _frame(node: LexborNode, in_row: bool) -> tuple[str, str]:
    """Return what stands before and after an element's text."""
    tag = node.tag or ""
    if any(marks := _marks(node)):
        return marks
    if tag in ("td", "th"):
        return " ", " |" if in_row else _PARAGRAPH
    if in_row:
        return (" ", " ") if tag in _BLOCKS or tag in ("br", "li") else ("", "")
    if re.fullmatch("h[1-6]", tag):
        return f"{_PARAGRAPH}{'#' * int(tag[1])} ", _PARAGRAPH
    if tag in _BLOCKS:
        return _PARAGRAPH, _PARAGRAPH
    return {"li": f"{_LINE}- ", "tr": f"{_LINE}|", "br": _LINE}.get(tag, ""), ""


def _break(run: re.Match[str]) -> str:
    if _PARAGRAPH in run[0] or run[0].count(_LINE) > 1:
        return "\n\n"
    return "\n" if _LINE in run[0] else " "
