"""From a folder of documents to scores."""

import json
from pathlib import Path
from statistics import fmean

from benchmarks import corpora
from benchmarks.speed import inputs
from benchmarks.speed.bm25 import search_bm25s
from benchmarks.speed.runner import call, listed, repro


def cold(*targets):
    inputs.make_cold()
    return repro(*targets)


def with_script():
    import pytrec_eval
    from langchain_text_splitters import RecursiveCharacterTextSplitter

    splitter = RecursiveCharacterTextSplitter(chunk_size=800, chunk_overlap=0)
    folder, texts, owners = Path("data/corpus"), [], []
    for path in sorted(folder.rglob("*.txt")):
        pieces = splitter.split_text(path.read_text("utf-8"))
        texts += pieces
        owners += [path.relative_to(folder).as_posix()] * len(pieces)
    rows = [json.loads(line) for line in Path("evals/evalset.jsonl").read_bytes().splitlines()]
    found = search_bm25s(texts, [it["query"] for it in rows]).tolist()
    qrels, hits = {}, {}
    for query, chunks in zip(rows, found, strict=True):
        qrels[query["id"]] = {it["doc_id"]: 1 for it in query["evidence"]}
        ranked = dict.fromkeys(owners[at] for at in chunks)
        hits[query["id"]] = {doc_id: -float(rank) for rank, doc_id in enumerate(ranked)}
    measures = {"success_5", "recall_5", "recip_rank", "ndcg_cut_10"}
    scores = pytrec_eval.RelevanceEvaluator(qrels, measures).evaluate(hits).values()
    return {"doc": {"recall@5": fmean(it["recall_5"] for it in scores)}}


def row(bench):
    corpus, count = inputs.documents(bench.scale), bench.scaled(10_000)
    inputs.project(corpus, corpora.questions(corpus, count))
    timings = bench.race(
        {
            "ragpin": lambda: cold("score"),
            "LangChain + bm25s + pytrec_eval": lambda: call(with_script),
            "full": cold,
        }
    )
    full = timings.pop("full")
    recall = {name: it.result["doc"]["recall@5"] for name, it in timings.items()}
    work = f"Cold `dvc repro score`, {inputs.megabytes(corpus)} and {count:,} queries"
    agreed = max(recall.values()) - min(recall.values()) < 0.03
    bench.report(work, timings, f"doc.recall@5: {listed(recall)}", agreed)
    bench.report("The same with answers: cold `dvc repro`", {"ragpin": full})
