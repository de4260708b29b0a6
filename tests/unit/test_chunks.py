import random

import pytest

from ragpin.corpus.chunks import chunk_corpus
from ragpin.corpus.settings import ChunkSettings

PIECES = [
    "word",
    "é",
    "e\u0301",
    "😀",
    "中文。",
    " ",
    " ",
    "\n",
    "\n\n",
    ". ",
    "\n# Title\n",
    " " * 40,
]


def chunks_of(text, *settings):
    return chunk_corpus({"d": text}, ChunkSettings(*settings)).to_pylist()


@pytest.mark.parametrize("kind", ["recursive", "fixed", "markdown", "document"])
def test_chunks_are_slices_that_cover_the_text_within_the_size(kind):
    chance = random.Random(kind)
    for _ in range(400):
        text = "".join(chance.choices(PIECES, k=chance.randint(0, 120)))
        size = chance.choice([1, 2, 7, 30, 200])
        overlap = chance.choice([0, chance.randrange(size)])
        chunks = chunks_of(text, kind, size, overlap)
        covered = [at for it in chunks for at in range(it["start"], it["end"])]
        assert all(
            it["text"] == text[it["start"] : it["end"]] and it["text"].strip() for it in chunks
        )
        assert kind == "document" or all(len(it["text"]) <= size for it in chunks)
        assert set(covered) >= {at for at, char in enumerate(text) if not char.isspace()}
        assert overlap or len(covered) == len(set(covered))
        assert len({it["chunk_id"] for it in chunks}) == len(chunks)
        assert [it["start"] for it in chunks] == sorted({it["start"] for it in chunks})


def test_overlap_repeats_whole_words():
    texts = [it["text"] for it in chunks_of("one two three four five six", "recursive", 14, 6)]
    assert texts == ["one two three", "three four", "four five six"]


def test_markdown_cuts_at_headings_but_not_in_code():
    text = "# A\n## B\nText\n```sh\n# comment\n```\n## C\nMore"
    texts = [it["text"] for it in chunks_of(text, "markdown")]
    assert texts == ["# A\n## B\nText\n```sh\n# comment\n```", "## C\nMore"]


def test_ids_survive_an_edit_elsewhere():
    before = chunks_of("Same text.\n\nSame text.", "recursive", 12)
    after = chunks_of("New first.\n\nSame text.\n\nSame text.", "recursive", 12)
    assert [it["chunk_id"] for it in after[1:]] == [it["chunk_id"] for it in before]
