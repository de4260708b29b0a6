"""Chunk with offsets. A contender gives a splitter, and how to read (start, end, text) from it."""

import time
from functools import partial

from benchmarks.speed import inputs
from benchmarks.speed.runner import call

SIZE = 800


def with_ragpin():
    from ragpin.corpus.splitters import recursive

    # The peers hand over each chunk's text, so slicing is timed too.
    return lambda text: [(a, b, text[a:b]) for a, b in recursive(text, SIZE, 0)], lambda it: it


def with_langchain():
    from langchain_text_splitters import RecursiveCharacterTextSplitter

    splitter = RecursiveCharacterTextSplitter(
        chunk_size=SIZE, chunk_overlap=0, add_start_index=True
    )
    return (
        lambda text: splitter.create_documents([text]),
        lambda it: (at := it.metadata["start_index"], at + len(it.page_content), it.page_content),
    )


def with_chonkie():
    from chonkie import RecursiveChunker

    chunker = RecursiveChunker(chunk_size=SIZE)
    return chunker.chunk, lambda it: (it.start_index, it.end_index, it.text)


def with_chonkie_fast():
    from chonkie import FastChunker

    chunker = FastChunker(chunk_size=SIZE)

    def split(text):
        try:
            return chunker.chunk(text)
        except UnicodeDecodeError:  # it counts bytes, and can cut inside a character
            return []

    return split, lambda it: (it.start_index, it.end_index, it.text)


def with_semantic_text_splitter():
    from semantic_text_splitter import TextSplitter

    return TextSplitter(SIZE).chunk_indices, lambda it: (it[0], it[0] + len(it[1]), it[1])


CONTENDERS = {
    "ragpin": with_ragpin,
    "LangChain": with_langchain,
    "chonkie RecursiveChunker": with_chonkie,
    "chonkie FastChunker": with_chonkie_fast,
    "semantic-text-splitter": with_semantic_text_splitter,
}


def measure(name):
    (split, read), texts = CONTENDERS[name](), inputs.load("texts.json")
    began = time.perf_counter()
    pieces = [split(text) for text in texts]
    seconds = time.perf_counter() - began
    wrong = sum(
        text[start:end] != piece
        for text, found in zip(texts, pieces, strict=True)
        for start, end, piece in map(read, found)
    )
    counts = [len(it) for it in pieces]
    return {"seconds": seconds, "chunks": sum(counts), "failed": counts.count(0), "wrong": wrong}


def inside(name):
    timing = call(measure, name)
    return timing._replace(seconds=timing.result["seconds"])


def row(bench):
    corpus = inputs.documents(bench.scale)
    inputs.save("texts.json", list(corpus.values()))
    timings = bench.race({name: partial(inside, name) for name in CONTENDERS})
    counts = [it.result["chunks"] for it in timings.values()]
    wrong = [f"{name} {it.result['wrong']:,}" for name, it in timings.items() if it.result["wrong"]]
    note = f"{min(counts):,} to {max(counts):,} chunks; wrong offsets: {', '.join(wrong) or 'none'}"
    for name, it in timings.items():
        note += f"; {name} fails on {it.result['failed']} documents" if it.result["failed"] else ""
    bench.report(f"Chunk {inputs.megabytes(corpus)}, in process", timings, note, not wrong)
