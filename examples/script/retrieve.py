"""Ranks documents by how many of the query's words they have."""

import argparse
import json
import re
from pathlib import Path

CORPUS = Path("data/corpus")


def words(text):
    return set(re.findall(r"\w+", text.lower()))


parser = argparse.ArgumentParser()
parser.add_argument("query")
parser.add_argument("--k", type=int, required=True)
asked = parser.parse_args()

shared = {
    path.relative_to(CORPUS).as_posix(): len(words(asked.query) & words(path.read_text("utf-8")))
    for path in sorted(CORPUS.rglob("*.md"))
}
print(json.dumps(sorted(filter(shared.get, shared), key=shared.get, reverse=True)[: asked.k]))
