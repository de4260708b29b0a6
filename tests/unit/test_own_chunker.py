import random

import chonkie
import pytest
from langchain_text_splitters import RecursiveCharacterTextSplitter

from ragpin.errors import UserError
from ragpin.locate.pieces import own_spans


@pytest.mark.parametrize("seed", range(30))
def test_langchain_offsets_are_right_where_text_repeats_and_overlaps(seed):
    """The truth comes from the same layout with words that do not repeat."""
    chance = random.Random(seed)
    gaps = chance.choices([" ", " ", " ", "\n", "\n\n"], k=200)
    unique = "".join(f"{n:03}{gap}" for n, gap in enumerate(gaps))
    repeating = "".join(chance.choice(["aaa", "aaa", "bbb"][: 2 + seed % 2]) + gap for gap in gaps)
    splitter = RecursiveCharacterTextSplitter(chunk_size=30, chunk_overlap=chance.choice([0, 12]))
    truth = [(unique.index(it), unique.index(it) + len(it)) for it in splitter.split_text(unique)]
    assert own_spans(splitter, repeating) == truth


def test_functions_and_chonkie():
    text = "ab" * 10
    truth = [(at, min(at + 8, 20)) for at in range(0, 16, 4)]
    assert own_spans(lambda it: [it[at : at + 8] for at in range(0, 16, 4)], text) == truth
    assert own_spans(lambda it: reversed(truth), text) == truth
    assert own_spans(chonkie.TokenChunker(chunk_size=8, chunk_overlap=4), text) == truth
    assert own_spans(lambda it: [" ".join(it.split())], " é\n b ") == [(1, 5)]


def test_a_splitter_that_reads_the_words_leaves_no_gap():
    def split(text):
        return [part + "stop" for part in text.split("stop")[:-1]]

    assert own_spans(split, "go stop go go stop go stop") == [(0, 7), (8, 18), (19, 26)]


@pytest.mark.parametrize(
    "split", [lambda it: [it.upper()], lambda it: it, lambda it: [(0, 99)], lambda it: [3]]
)
def test_what_is_no_piece_of_the_text_is_refused(split):
    with pytest.raises(UserError):
        own_spans(split, "some text")
