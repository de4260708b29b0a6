"""Real text for benchmarks: the sources of Debian's linux-doc and python3-doc packages."""

import gzip
import random
import re
from pathlib import Path

SHARE = Path("/usr/share/doc")
SIZE = 50_000_000
SOURCES = [
    ("*.txt", "linux-doc*/html/_sources"),
    ("*.txt", "python3*/html/_sources"),
    ("*.txt.gz", "linux-doc*/Documentation"),
    ("*.yaml.gz", "linux-doc*/Documentation"),
]
SENTENCE = re.compile(r"(?<=[.\n]\s)[A-Z][a-z][\w ,'\n-]{50,240}\.(?=\s)")


def manuals():
    """50 MB by document ID: all the reStructuredText, and the kernel's other notes to fill up."""
    corpus, size = {}, 0
    for name, pattern in SOURCES:
        for folder in sorted({it.resolve() for it in SHARE.glob(pattern)}):
            for path in sorted(folder.rglob(name)):
                content = path.read_bytes()
                content = gzip.decompress(content) if path.suffix == ".gz" else content
                doc_id = path.relative_to(SHARE).as_posix().removesuffix(".gz").removesuffix(".txt")
                if (size := size + len(content)) <= SIZE:
                    corpus[f"{doc_id}.txt"] = content.decode("utf-8-sig", "replace").replace(
                        "\r", ""
                    )
    if not corpus:
        raise SystemExit("Install the text first: apt-get install linux-doc python3-doc")
    return dict(sorted(corpus.items()))


def questions(corpus, count, seed=0):
    """Eval-set rows: some words of a sentence as the query, and the sentence as its evidence."""
    chance = random.Random(seed)
    found = [(doc_id, it) for doc_id, text in corpus.items() for it in SENTENCE.finditer(text)]
    rows = []
    for number, (doc_id, sentence) in enumerate(chance.choices(found, k=count)):
        words = sentence[0].rstrip(".").split()
        query = " ".join(chance.sample(words, min(len(words), 8)))
        evidence = {"doc_id": doc_id, "quote": sentence[0], "start": sentence.start()}
        rows.append({"id": f"q{number}", "query": query, "evidence": [evidence]})
    return rows


def write_folder(folder, corpus):
    for doc_id, text in corpus.items():
        (folder / doc_id).parent.mkdir(parents=True, exist_ok=True)
        (folder / doc_id).write_text(text, "utf-8")
