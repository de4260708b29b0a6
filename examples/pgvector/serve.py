"""Loads this commit's chunks into a temporary table, then answers a query per line."""

import json
import sys

import psycopg
import pyarrow.parquet as pq
from sklearn.feature_extraction.text import HashingVectorizer

vectorizer = HashingVectorizer(n_features=1024, stop_words="english")


def embed(text):
    return str(vectorizer.transform([text]).toarray()[0].tolist())


with psycopg.connect() as database:
    database.execute("CREATE EXTENSION IF NOT EXISTS vector")
    database.commit()
    database.execute("CREATE TEMPORARY TABLE chunks (id text PRIMARY KEY, embedding vector(1024))")
    with database.cursor().copy("COPY chunks FROM STDIN") as copy:
        for chunk in pq.read_table("data/build/chunks.parquet").to_pylist():
            copy.write_row((chunk["chunk_id"], embed(chunk["text"])))

    for line in sys.stdin:
        asked = json.loads(line)
        rows = database.execute(
            # Ties go by ID, or the results would depend on the table's physical order.
            "SELECT id FROM chunks ORDER BY embedding <#> %s::vector, id LIMIT %s",
            (embed(asked["query"]), asked["k"]),
        )
        print(json.dumps([chunk_id for (chunk_id,) in rows]), flush=True)
