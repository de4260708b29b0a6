"""Language and embedding models, behind a server or on the CPU.

Start at `client.Client` for chat models, and at `embedding.Embedder` for vectors. `reuse` keeps a
stage from paying for a row that it has stored.
"""
