retriever: {kind: command, mode: jsonl, cmd: python pgvector/serve.py, code: pgvector}
