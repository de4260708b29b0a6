"""Reading and writing files, whatever they are about.

To follow a read, start with `tables.read_rows`, which gives the rows of any table that people save
as `records.Record`s; `columns` then maps their column names onto ours. `trec` reads qrels and runs.
Writes go through `files`, which makes them atomic, and `jsonl`, which leaves a person's other lines
alone. `cache` keeps what was costly to compute, and `versions` checks stored formats.
"""
