stages:
  snapshot:
    cmd: ragpin stage snapshot
    params: [corpus]
    deps:
      - ${code}
      - ${corpus.path}
    outs:
      - data/build/corpus.snapshot.jsonl
      - data/corpus.snapshot.sha256: {cache: false}

  chunk:
    cmd: ragpin stage chunk
    params: [chunk]
    deps:
      - ${code}
      - data/build/corpus.snapshot.jsonl
    outs:
      - data/build/chunks.parquet

  index:
    cmd: ragpin stage index
    params: [index]
    deps:
      - ${code}
      - data/build/chunks.parquet
    outs:
      - data/build/index

  synth:
    cmd: ragpin stage synth
    params: [synth, labels]
    deps:
      - ${code}
      - ${labels.evalset}
      - evals/rejected.jsonl
      - data/build/corpus.snapshot.jsonl
    outs:
      - data/build/generated.jsonl
  labels:
    cmd: ragpin stage labels
    params: [labels]
    deps:
      - ${code}
      - ${labels.evalset}
      - evals/labels.lock.jsonl
      - data/build/corpus.snapshot.jsonl
      - data/build/chunks.parquet
      - data/build/generated.jsonl
    outs:
      - data/build/queries.jsonl
      - data/build/labels.jsonl

  retrieve:
    cmd: ragpin stage retrieve
    params: [retriever]
    deps:
      - ${code}
      - data/build/chunks.parquet
      - data/build/index
      - data/build/queries.jsonl
    outs:
      - data/build/run.parquet

  score:
    cmd: ragpin stage score
    params: [context, score, gate.measures, gate.floors]
    deps:
      - ${code}
      - data/build/labels.jsonl
      - data/build/run.parquet
    outs:
      - metrics/retrieval.queries.jsonl: {cache: false}
    metrics:
      - metrics/retrieval.json: {cache: false}
    plots:
      - metrics/plots/recall_by_k.csv: {cache: false, x: k, y: recall, title: Recall by k}
      - metrics/plots/context_recall_by_size.csv: {cache: false, x: chars, y: recall, title: Context recall by size}

  answer:
    cmd: ragpin stage answer
    params: [answer, context]
    deps:
      - ${code}
      - data/build/corpus.snapshot.jsonl
      - data/build/queries.jsonl
      - data/build/run.parquet
    outs:
      - data/build/cases.jsonl

  judge:
    cmd: ragpin stage judge
    params: [judge]
    deps:
      - ${code}
      - data/build/cases.jsonl
      - data/build/labels.jsonl
    outs:
      - metrics/answers.queries.jsonl: {cache: false}
    metrics:
      - metrics/answers.json: {cache: false}
