# Every stage depends on this path, so a change to it reruns the pipeline.
code: src/ragpin

corpus:
  path: data/corpus # a folder, or one JSONL, CSV or Parquet file

chunk:
  kind: recursive # recursive | fixed | markdown | document | python
  size: 800 # characters
  overlap: 0

index:
  kind: bm25 # bm25 | tfidf | dense | hybrid
  language: english
  k1: 1.2
  b: 0.75

synth:
  kind: offline # none | offline | llm
  count: 200
  seed: 0

labels:
  evalset: evals/evalset.jsonl

retriever:
  kind: builtin # builtin | python | command | http | run
  depth: 100

# What your application puts in its prompt; null lifts a limit.
context:
  k: 5
  chars: 4000

score:
  measures: [doc.success@5, doc.recall@5, doc.mrr@10, doc.ndcg@10,
             chunk.success@5, chunk.recall@5, chunk.mrr@10, chunk.ndcg@10,
             context.recall, context.precision, context.chars]

answer:
  kind: extractive # none | extractive | llm | python | command | http

judge:
  kind: none # none | llm | local

gate:
  measures: [doc.recall@5, doc.mrr@10, chunk.recall@5, chunk.mrr@10, context.recall,
             answer.must_contain, answer.faithfulness, answer.relevance]
  max_drop: 0.05 # relative
  floors: {} # e.g. {doc.success@5: 0.80, doc.mrr@10: 0.60}
