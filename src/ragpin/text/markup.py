"""Telling a text's words from its markup."""

import re

# Stands in for each character of markup, so that offsets hold. Python counts it as whitespace.
_BLANK = "\x1f"

_TAGS = (
    "a|abbr|admon|b|blockquote|br|center|code|details|div|em|figure|h[1-6]|i|img|kbd|li|mark|ol|p"
    "|pre|section|small|span|strong|summary|tab|toggle|tt|u|ul"
)
# Each branch begins with a literal, which lets the regex engine skip ahead. Signs that can carry
# a fact stay: strikethrough, table cells, a lone * or >, and tags that may be placeholders.
_MARKUP = re.compile(
    rf"""
      \n [ \t]* (?P<number> \d{{1,2}}[.)] ) (?=[ \t])
    | \n [ \t>]* (?: \[[^\]\n]{{1,200}}\]: \s+ \S*[/\#]\S* (?:[ \t]+"[^"\n]*")? (?=[ \t]*$)
                   | (?:```|~~~) [^\n`]{{0,80}} `* $
                   | [-=~*_|:] [-=~*_|: \t]{{2,}} $
                   | (?: \#{{1,6}} | [*+•] ) (?=[ \t]) )
    | \n [ \t]* > (?![=\d]) [ \t>]*
    | - (?<=\s-) (?=\s)
    | \[ (?<![A-Za-z0-9\])]\[) (?!\d+\]\[)
         (?P<label> (?:[^\[\]]|\[[^\[\]]{{0,200}}\]){{0,300}}+ ) \]
         (?: \( [^()\s]{{0,2000}}+ (?:\([^()\s]*\)[^()\s]*)? (?:\s+"[^"\n]*")? \)
           | \[ [^\[\]\n"']{{0,200}} \] )
    | \[ | \] | `
    | \* (?: \*+ | (?<![\w*]\*)(?=[\w`\[(<"']) | (?<=[\w`\]).,:!?>"']\*)(?![\w*]) )
    | _ (?: (?<!\w_) _? (?=[^\s_]) | (?<=[^\s_]_) _? (?!\w) )
    | \\ (?=[*_`\[\]<>|$\#])
    | < /? (?:{_TAGS}) (?:\s+[\w-]+=[^<>]{{0,500}})? \s? /? >
    """,
    re.VERBOSE | re.MULTILINE,
)
_BEFORE_ITEM = re.compile(r"\s*|.*[.:!?]\s*|(?:\s*\d{1,2}[.)] |#|  ).*")


def blank_markup(text: str) -> str:
    """`text` at the same length, with Markdown and HTML markup and link targets blanked."""
    return _MARKUP.sub(_blank, "\n" + text)[1:]


def readable(blanked: str) -> str:
    """A piece of blanked text as one line of words."""
    return " ".join(blanked.replace(_BLANK, "").split())


def _blank(markup: re.Match[str]) -> str:
    found = markup[0]
    if markup["number"]:
        text, at = markup.string, markup.start()
        if not _BEFORE_ITEM.fullmatch(text, text.rfind("\n", 0, at) + 1, at):
            return found  # a number that wrapping put at the start of a line
    elif label := markup["label"]:
        return (_BLANK + _MARKUP.sub(_blank, label)).ljust(len(found), _BLANK)
    return "\n".ljust(len(found), _BLANK) if found[0] == "\n" else _BLANK * len(found)
