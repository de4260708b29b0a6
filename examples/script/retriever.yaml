retriever: {kind: command, cmd: python script/retrieve.py, code: script, concurrency: 2}
