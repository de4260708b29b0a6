import random

import chonkie
import pytest
from langchain_text_splitters import RecursiveCharacterTextSplitter

from ragpin.adapters.chunker import own_spans
from ragpin.errors import UserError


@pytest.mark.parametrize("seed", range(30))
def test_langchain_offsets_are_right_where_text_repeats_and_overlaps(seed):
    """The truth comes from the same layout with words that do not repeat."""
    chance = random.Random(seed)
    gaps = chance.choices([" ", " ", " ", "\n", "\n\n"], k=200)
    unique = "".join(f"{n:03}{gap}" for n, gap in enumerate(gaps))
    repeating = "".join(chance.choice(["aaa", "aaa", "bbb"][: 2 + seed % 2]) + gap for gap in gaps)
    splitter = RecursiveCharacterTextSplitter(chunk_size=30, chunk_overlap=chance.choice([0, 12]))
    truth = [
        (unique.index(cut), unique.index(cut) + len(cut)) for cut in splitter.split_text(unique)
    ]
    assert own_spans(splitter, repeating) == truth


def test_functions_and_chonkie():
    text = "ab" * 10
    truth = [(start, min(start + 8, 20)) for start in range(0, 16, 4)]
    assert (
        own_spans(lambda text: [text[start : start + 8] for start in range(0, 16, 4)], text)
        == truth
    )
    assert own_spans(lambda text: reversed(truth), text) == truth
    assert own_spans(chonkie.TokenChunker(chunk_size=8, chunk_overlap=4), text) == truth
    assert own_spans(lambda text: [" ".join(text.split())], " é\n b ") == [(1, 5)]


def test_a_splitter_that_reads_the_words_leaves_no_gap():
    def split(text):
        return [part + "stop" for part in text.split("stop")[:-1]]

    assert own_spans(split, "go stop go go stop go stop") == [(0, 7), (8, 18), (19, 26)]


@pytest.mark.parametrize(
    "split",
    [lambda text: [text.upper()], lambda text: text, lambda text: [(0, 99)], lambda text: [3]],
)
def test_what_is_no_piece_of_the_text_is_refused(split):
    with pytest.raises(UserError):
        own_spans(split, "some text")
