import random
import unicodedata

import pytest

from ragpin.locate.folded import Folded
from ragpin.text.diff import WORD
from ragpin.text.fold import fold
from ragpin.text.markup import blank_markup, readable
from ragpin.text.sentences import sentences


def test_a_quote_is_found_whatever_its_whitespace_and_form():
    chance = random.Random(0)
    pieces = ["a", "bc", "é", "o\u0308", "ﬁ", "😀", "한", "中", "\ufeff", " ", "\n", "\u00a0"]
    for _ in range(500):
        parts = chance.choices(pieces, k=30)
        first = chance.randrange(25)
        text, quote = "".join(parts), "".join(parts[first : first + 5])
        typed = unicodedata.normalize(
            chance.choice(["NFC", "NFD", "NFKC"]), " ".join(quote.split())
        )
        spans = Folded(text).find(typed)
        assert bool(spans) == bool(fold(quote))
        assert all(fold(quote) in fold(text[start:end]) for start, end in spans)
        assert not spans or quote.strip(" \n\u00a0\ufeff") in [text[slice(*it)] for it in spans]


@pytest.mark.parametrize(
    "parts",
    [
        ["Keys last 1.5 days, e.g. Trial keys.", " Ask Dr. Lee\nfor more!"],
        ["# Title", "\nText that is\nwrapped.", "\n\nNext"],
        ["| a. B | c |", "\n| d | e |"],
        ["Steps:", "\n1. Open it", "\n- Close it"],
        ["第一句。", "第二句？"],
        ["यह पहला है।", " यह दूसरा है।"],
        ["هل هذا صحيح؟", " نعم."],
    ],
)
def test_sentences(parts):
    text = "".join(parts)
    assert [text[start:end] for start, end in sentences(text)] == [it.strip() for it in parts]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("## The **`key`** is _here_", "The key is here"),
        ("> See [the\nguide](a/b_(c).md)", "See the guide"),
        ("- See [the guide](../a.md#top) or [this][ref].", "See the guide or this."),
        ('<a href="x">A <b>link</b></a>', "A link"),
        ("`[a-z][A-Z]+`, _id, string[] or [--force]", "[a-z][A-Z]+, _id, string[] or [--force]"),
        ("```diff\n- a\n# **b**\n```\n:func:`f` in `docs <x.html>`_", "- a # **b** f in docs"),
        ("2 * 3 > x_y, ~~old~~ <name>", "2 * 3 > x_y, ~~old~~ <name>"),
        ("The limit is\n30. Then f[0](90)", "The limit is 30. Then f[0](90)"),
    ],
)
def test_markup_is_blanked_and_facts_are_not(text, words):
    assert len(blank_markup(text)) == len(text)
    assert readable(blank_markup(text)) == words


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("max_size isn't 1,000.5!", ["max_size", "isn't", "1,000.5", "!"]),
        ("不是GPU", ["不", "是", "GPU"]),
        ("サーバー2台", ["サ", "ー", "バ", "ー", "2", "台"]),
        ("ที่นี่", ["ที่", "นี่"]),
        (blank_markup("a **bold** [link](https://example.com)"), ["a", "bold", "link"]),
    ],
)
def test_a_diff_splits_words_and_signs_but_not_blanked_markup(text, tokens):
    assert WORD.findall(text) == tokens
