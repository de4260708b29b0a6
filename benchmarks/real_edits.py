"""Labels through a manual's real history: python -m benchmarks.real_edits FOLDER

FOLDER holds `old/` and `new/`. Every sentence of the old prose is a label.
"""

import re
import sys
from collections import Counter
from pathlib import Path

from benchmarks.relabelling import follow, row
from ragpin.corpus.readers import read_corpus

PARAGRAPH = re.compile(r"(?:[^\n]*\S[^\n]*(?:\n|\Z))+")
SENTENCE = re.compile(r"(?:^|(?<=[.!?]\s))[A-Z].{25,400}?[.!?](?=\s|$)", re.DOTALL)


def migrate(folder):
    """The migration, and the labels whose paragraph now stands once, with how often it did."""
    old, new = read_corpus(folder / "old"), read_corpus(folder / "new")
    then, now = (
        Counter(" ".join(it.split()) for text in corpus.values() for it in PARAGRAPH.findall(text))
        for corpus in (old, new)
    )
    rows, surviving = [], {}
    for doc_id, text in old.items():
        for paragraph in PARAGRAPH.finditer(text):
            for sentence in SENTENCE.finditer(paragraph[0]):
                start, end = (paragraph.start() + at for at in sentence.span())
                rows.append(row(len(rows), doc_id, text, start, end))
                if now[words := " ".join(paragraph[0].split())] == 1:
                    surviving[rows[-1]["id"]] = then[words]
    return follow(old, new, rows), surviving


def automatic_share(migration, surviving):
    kept = [it.finding.automatic for it in migration.resolutions if it.query_id in surviving]
    return sum(kept) / len(kept)


if __name__ == "__main__":
    migration, surviving = migrate(Path(sys.argv[1]))
    print(migration.counts())
    unique = [name for name, copies in surviving.items() if copies == 1]
    for kind, names in (("stands once now", surviving), ("also stood once before", set(unique))):
        print(f"{kind}: {len(names):,} labels, {automatic_share(migration, names):.2%} automatic")
