"""Locking labels on one corpus and following them into another, in memory."""

from ragpin.corpus.chunks import ChunkMap, chunk_corpus
from ragpin.corpus.settings import ChunkSettings
from ragpin.formats.records import Record
from ragpin.labels.evalset import parse_queries
from ragpin.labels.lock import Lock
from ragpin.labels.migration import Migration
from ragpin.labels.resolve import Resolver
from ragpin.locate.pages import pages_of
from ragpin.project.label_lock import decode_lock, encode_lock


def migration(corpus, rows, lock=None, chunker=None):
    corpus, chunker = dict(sorted(corpus.items())), chunker or ChunkSettings()
    resolver = Resolver(pages_of(corpus), ChunkMap(chunk_corpus(corpus, chunker)))
    queries = parse_queries(Record("row", line, row) for line, row in enumerate(rows, 1))
    return Migration(resolver, queries, lock or Lock(), chunker)


def follow(old, new, rows):
    first = migration(old, rows)
    assert not first.undecided
    return migration(new, rows, decode_lock(encode_lock(first.next_lock()), "lock"))


def row(name, doc_id, text, start, end):
    evidence = {"doc_id": doc_id, "quote": text[start:end], "start": start}
    return {"id": str(name), "query": "?", "evidence": [evidence]}
