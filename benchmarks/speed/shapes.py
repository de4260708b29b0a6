"""Each stage alone, on awkward corpora."""

import random
import re

from benchmarks import corpora
from benchmarks.speed import inputs
from benchmarks.speed.growth import stages


def quotes(corpus, count):
    """Questions that need no sentences: a stretch of text is both query and evidence."""
    chance, rows = random.Random(0), []
    for number, doc_id in enumerate(chance.choices(list(corpus), k=count)):
        start = chance.randrange(max(len(corpus[doc_id]) - 60, 1))
        quote = corpus[doc_id][start : start + 60]
        evidence = {"doc_id": doc_id, "quote": quote, "start": start}
        rows.append({"id": f"q{number}", "query": quote, "evidence": [evidence]})
    return rows


def row(bench):
    text = "\n\n".join(inputs.documents(bench.scale).values())
    words, files, repeats = text.split(), bench.scaled(100_000), bench.scaled(5000)
    tiny = {f"{n // 1000}/{n}.txt": " ".join(words[n * 20 : n * 20 + 20]) for n in range(files)}
    whole = {"whole.txt": text}
    solid = {"solid.txt": "".join(words)[: bench.scaled(5_000_000)]}
    same = {"same.txt": "\n\n".join([" ".join(corpora.SENTENCE.findall(text))[:700]] * repeats)}
    # Sentences of real Chinese character pairs, of which hardly any two are the same.
    chance, pairs = random.Random(0), re.findall("[\u4e00-\u9fff]{2}", text)
    lines = ["".join(chance.choices(pairs, k=10)) for _ in range(bench.scaled(750_000))]
    chinese = {f"{at}.txt": "。".join(lines[at : at + 100]) for at in range(0, len(lines), 100)}
    for title, corpus, ask in [
        (f"{files:,} tiny files", tiny, quotes),
        (f"One document of {inputs.megabytes(whole)}", whole, corpora.questions),
        (f"{inputs.megabytes(solid)} without spaces", solid, quotes),
        (f"{inputs.megabytes(chinese)} of Chinese", chinese, quotes),
        (f"{repeats:,} identical chunks", same, quotes),
    ]:
        stages(bench, title, corpus, ask(corpus, bench.scaled(1000)))
