"""Index chunks and search them. Each contender finds 100 chunks a query and returns the top 5."""

import os
import re
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from statistics import fmean

from benchmarks.speed import inputs
from benchmarks.speed.runner import call, listed

DEPTH = 100
CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()


def read():
    import pyarrow.parquet as pq

    from ragpin.cli.shell import quick_start

    quick_start()  # as a stage starts; it speeds up the peers too
    return pq.ParquetFile("chunks.parquet").read(), inputs.load("queries.json")


def with_ragpin():
    import numpy as np

    from ragpin.retrieval.builtin import build_index, search_index
    from ragpin.retrieval.settings import IndexSettings

    chunks, queries = read()
    index = build_index(chunks, IndexSettings(), None)
    hits = search_index(index, chunks, {str(n): it for n, it in enumerate(queries)}, DEPTH, None)
    starts = np.searchsorted(hits["query_id"].combine_chunks().indices, range(1, len(queries)))
    return [found[:5].tolist() for found in np.split(hits["chunk"].to_numpy(), starts)]


def with_tantivy():
    import tantivy
    from tantivy import Filter

    chunks, queries = read()
    analyser = tantivy.TextAnalyzerBuilder(tantivy.Tokenizer.simple())
    for step in [Filter.lowercase(), Filter.stopword("english"), Filter.stemmer("english")]:
        analyser = analyser.filter(step)
    schema = tantivy.SchemaBuilder()
    schema.add_text_field("text", tokenizer_name="english", index_option="freq")
    schema.add_unsigned_field("row", fast=True)
    index = tantivy.Index(schema.build())
    index.register_tokenizer("english", analyser.build())
    writer = index.writer(500_000_000, CORES)
    for number, text in enumerate(chunks["text"].to_pylist()):
        document = tantivy.Document()
        document.add_text("text", text)
        document.add_unsigned("row", number)
        writer.add_document(document)
    writer.commit()
    writer.wait_merging_threads()
    index.reload()
    searcher = index.searcher()

    def search(query):
        parsed, _ = index.parse_query_lenient(re.sub(r"[\W_]+", " ", query.lower()), ["text"])
        hits = searcher.search(parsed, DEPTH, count=False).hits
        return searcher.fast_field_values("row", [address for _, address in hits])[:5]

    with ThreadPoolExecutor(CORES) as pool:
        return list(pool.map(search, queries))


def search_bm25s(texts, queries):
    import bm25s
    import Stemmer

    quiet = {"show_progress": False}
    tokenize = partial(bm25s.tokenize, stopwords="en", stemmer=Stemmer.Stemmer("english"), **quiet)
    index = bm25s.BM25(k1=1.2, b=0.75, backend="numba")
    index.index(tokenize(texts), **quiet)
    depth = min(DEPTH, len(texts))
    return index.retrieve(tokenize(queries), k=depth, n_threads=CORES, **quiet).documents


def with_bm25s():
    chunks, queries = read()
    return search_bm25s(chunks["text"].to_pylist(), queries)[:, :5].tolist()


def row(bench):
    count, sources = inputs.search_files(inputs.documents(bench.scale), bench.scaled(10_000))
    contenders = {"ragpin": with_ragpin, "tantivy": with_tantivy, "bm25s": with_bm25s}
    timings = bench.race({name: partial(call, it) for name, it in contenders.items()})
    recall = {
        name: fmean(source in top for source, top in zip(sources, it.result, strict=True))
        for name, it in timings.items()
    }
    work = f"BM25, {count:,} chunks and {len(sources):,} queries"
    agreed = max(recall.values()) - min(recall.values()) < 0.03
    bench.report(work, timings, f"recall@5: {listed(recall)}", agreed)
