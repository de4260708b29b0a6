"""Telling a text's words from its markup."""

import re

# This stands in for each character of markup, so that offsets hold. To Python it is whitespace.
_BLANK = "\x1f"

_TAGS = (
    "a|abbr|admon|b|blockquote|br|center|code|details|div|em|figure|h[1-6]|i|img|kbd|li|mark|ol|p"
    "|pre|section|small|span|strong|summary|tab|toggle|tt|u|ul"
)
_INLINE = r"(?:[^\n]|\n(?![ \t]*\n))"
# A match is blanked, except for a group named `code…`, which stays as it is, and one named
# `words…`, which is looked at in turn. Signs that can carry a fact are not matched: strikethrough,
# table cells, unpaired * and _, and tags that may be placeholders. Each branch begins with a
# literal, which lets the regex engine skip ahead. A closing fence counts at the end of a line of
# code too, where careless rewrapping puts it.
_MARKUP = re.compile(
    rf"""
      \n [ \t>]* (?P<fence>`{{3,}}+|~{{3,}}+(?=[A-Za-z])) [^\n`]* (?=\n)
         (?P<code_block> (?: \n (?: [^\n ]++ | (?![ ]+(?P=fence)[ \t]*$) [ ]++ )*+ )*? )
         (?: (?: \n [ \t>]* | [ ]+ ) (?P=fence) [`~]* [ \t]* $ | \Z )
    | \n [ \t]* (?P<number> \d{{1,2}}[.)] ) (?=[ \t])
    | \n [ \t>]* (?: \[[^\]\n]{{1,200}}\]: \s+ \S*[/\#]\S* (?:[ \t]+"[^"\n]*")? (?=[ \t]*$)
                   | [-=~*_|:] [-=~*_|: \t]{{2,}} $
                   | (?: ::: | !!![ ] | \[! | \.\.[ ] ) \w+ (?:\]|::)? $
                   | (?: \#{{1,6}} | [*+•] ) (?=[ \t]) )
    | \n [ \t]* > (?![=\d]) [ \t>]*
    | - (?<=\s-) (?=\s)
    | ` (?P<code_link> [^`<>]{{1,200}} ) < [^`<>\s]{{1,2000}} > `__?
    | ` (?P<ticks>`*+) (?P<code_span> {_INLINE}{{1,1000}}? ) ` (?P=ticks)
    | : (?<!\w:) [a-z:]{{2,20}} (?<=:) (?=`)
    | \[ (?<![A-Za-z0-9\])]\[) (?!\d+\]\[)
         (?P<words_link> (?:[^\[\]]|\[[^\[\]]{{0,200}}\]){{0,300}}+ ) \]
         (?: \( [^()\s]{{0,2000}}+ (?:\([^()\s]*\)[^()\s]*)? (?:\s+"[^"\n]*")? \)
           | \[ [\w\s`./-]{{0,200}} \] )
    | \[ (?<![A-Za-z0-9\])]\[) (?P<words_shortcut> (?:[^\W\d]|[`*]) [^\[\]]{{1,200}} ) \]
    | \* (?<![A-Za-z0-9*]\*) (?P<stars>\*{{0,2}}+)
         (?P<words_starred> \S {_INLINE}{{0,600}}? ) (?<=[^\s*]) \* (?P=stars)
    | _ (?<!\w_) (?P<lines>_?+)
         (?P<words_lined> \S {_INLINE}{{0,600}}? ) (?<=\S) _ (?P=lines) (?!\w)
    | \\ (?P<code_escaped> [*_`\[\]()<>|$\#] )
    | \{{ \# [\w-]+ \}} $
    | < (?P<code_url> https?://[^\s<>]+ ) >
    | < /? (?:{_TAGS}) (?:\s+[\w-]+=[^<>]{{0,500}})? \s? /? >
    """,
    re.VERBOSE | re.MULTILINE,
)
# A numbered list item can follow a line like this.
_LIST_LEAD = re.compile(r"\s*|.*[.:!?]\s*|(?:\s*\d{1,2}[.)] |#|  ).*")


def blank_markup(text: str) -> str:
    """Blank out Markdown, reST and HTML markup and link targets, keeping every offset."""
    return _MARKUP.sub(_blank, "\n" + text)[1:]


def readable(blanked: str) -> str:
    """Return a piece of blanked text as one line of words."""
    return " ".join(blanked.replace(_BLANK, "").split())


def _blank(markup: re.Match[str]) -> str:
    found, group = markup[0], markup.lastgroup or ""
    text, start = markup.string, markup.start()
    if group == "number" and not _LIST_LEAD.fullmatch(text, text.rfind("\n", 0, start) + 1, start):
        return found  # a number that wrapping put at the start of a line
    kept = "\n" if found[0] == "\n" else ""
    if group.startswith(("code", "words")):
        inner = markup[group] if group.startswith("code") else _MARKUP.sub(_blank, markup[group])
        kept = kept.ljust(markup.start(group) - start, _BLANK) + inner
    return kept.ljust(len(found), _BLANK)
