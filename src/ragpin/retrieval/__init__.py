"""Getting each query's hits, from a built-in index or from a team's own retriever.

Either way the result is a run, the table that `runs` defines. Start with `builtin`, which searches
with `lexical` (BM25 or TF-IDF over `terms`), with `dense`, or with both. For a team's retriever
start with `own`; `hits` then checks what it returned against the snapshot.
"""
