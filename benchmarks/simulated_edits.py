"""Seeded edits with known truth: python -m benchmarks.simulated_edits CORPUS

Each label is a pair of marks in the text. The marks travel through the edits and are taken out at
the end, which gives its true place without any matching.
"""

import random
import re
import sys
import textwrap
from collections import Counter
from pathlib import Path

from benchmarks.relabelling import follow, row
from ragpin.corpus.readers import read_corpus

OPEN, CLOSE = 0xF0000, 0x100000
MARK = re.compile("[\U000f0000-\U0010ffff]")
SENTENCE = re.compile(r"(?:^|(?<=[a-z]{4}\. ))[A-Z][^.!?\n|]{30,400}[a-z]{4}\.(?= [A-Z]|$)")
ROW = re.compile(r"^\| [^\n]{20,}\|$", re.MULTILINE)
WORD = re.compile(r"(?<= )[a-z]{4,}(?= )")


def unmarked(text):
    return MARK.sub("", text)


def is_prose(block):
    return unmarked(block)[:1].isalpha() and "```" not in block and not re.search(r"\n\W", block)


class Simulation:
    def __init__(self, corpus, seed, labels, edited_share=0.8, rate=0.5):
        """`rate` is the chance of each of ten kinds of edit in an edited document."""
        self.chance = chance = random.Random(seed)
        self.docs = {name: text.split("\n\n") for name, text in corpus.items()}
        self.changed, self.deleted = set(), set()
        self.touched = chance.sample(list(self.docs), round(len(self.docs) * edited_share))
        for name in self.touched:  # copies that were there before the labels
            if chance.random() < 0.3:
                self.duplicate(name)
        self.sentences = self.mark(labels)
        self.old, spans = self.render()
        self.rows = [row(n, doc, self.old[doc], *at) for n, (doc, *at) in spans.items()]
        facts = [self.change_number, self.negate, self.change_word, self.delete, self.edit_a_copied]
        layouts = [self.insert, self.rewrap, self.restyle, self.reorder, self.duplicate]
        for edit in facts + layouts:
            for name in self.touched:
                if chance.random() < rate:
                    edit(name)
        for name in list(self.touched):
            edit = chance.choice([self.rename, self.split, self.merge, *[None] * 6])
            if edit and name in self.docs:
                edit(name)
        self.new, self.truth = self.render()

    def mark(self, count):
        """Label whole sentences and table rows, or some words of them."""
        found = [
            (name, at, match.span())
            for name, blocks in self.docs.items()
            for at, block in enumerate(blocks)
            for match in (SENTENCE if is_prose(block) else ROW).finditer(block)
        ]
        sentences = {}
        picked = self.chance.sample(found, min(count, len(found)))
        for number, (name, at, (start, end)) in enumerate(sorted(picked, reverse=True)):
            block = self.docs[name][at]
            words = [word.span() for word in re.compile(r"\S+").finditer(block, start, end)]
            first, last = start, end
            if self.chance.random() < 0.5 and len(words) > 5 and block[start] != "|":
                opens = self.chance.randrange(len(words) - 2)
                first, last = words[opens][0], self.chance.choice(words[opens + 1 :])[1]
            quote = chr(OPEN + number) + block[first:last] + chr(CLOSE + number)
            self.docs[name][at] = block[:first] + quote + block[last:]
            sentences[number] = block[start:first] + quote + block[last:end]
        return sentences

    def render(self):
        corpus, spans = {}, {}
        for name, blocks in self.docs.items():
            text = "\n\n".join(blocks)
            corpus[name] = unmarked(text)
            for earlier, mark in enumerate(MARK.finditer(text)):
                spans.setdefault(ord(mark[0]) & 0xFFFF, [name]).append(mark.start() - earlier)
        return corpus, spans

    def pick(self, name, pattern=""):
        """A block, and the number of a label in it that is still intact."""
        options = [
            (at, number)
            for at, block in enumerate(self.docs[name])
            for number in (ord(mark) - OPEN for mark in MARK.findall(block) if ord(mark) < CLOSE)
            if number not in self.changed and re.search(pattern, self.sentences[number])
        ]
        return self.chance.choice(options) if options else None

    def reword(self, name, pattern, replacement, picked=None):
        if picked := picked or self.pick(name, pattern):
            at, number = picked
            old = self.sentences[number]
            if (new := re.sub(pattern, replacement, old, count=1)) != old:
                self.docs[name][at] = self.docs[name][at].replace(old, new)
                self.changed.add(number)

    def change_number(self, name):
        self.reword(name, r"(?<= )\d+(?= )", lambda number: str(int(number[0]) * 3 + 1))

    def negate(self, name):
        self.reword(
            name,
            r" (is|are|can|was|were|will)( not)? ",
            lambda it: f" {it[1]}{'' if it[2] else ' not'} ",
        )

    def change_word(self, name, picked=None):
        self.reword(name, WORD, "otherwise", picked)

    def edit_a_copied(self, name):
        if picked := self.pick(name, WORD):
            copy = unmarked(self.docs[name][picked[0]])
            self.change_word(name, picked)
            self.place(name, copy)

    def delete(self, name):
        if picked := self.pick(name):
            at, number = picked
            block = self.docs[name][at]
            gone = self.sentences[number] if self.chance.random() < 0.6 else block
            self.deleted |= {ord(mark) & 0xFFFF for mark in MARK.findall(gone)}
            rest = re.sub(f"{re.escape(gone)}[ \n]?", "", block).strip()
            self.docs[name][at : at + 1] = [rest] if rest else []

    def place(self, name, block):
        blocks = self.docs[name if self.chance.random() < 0.5 else self.chance.choice(self.touched)]
        blocks.insert(self.chance.randint(0, len(blocks)), block)

    def duplicate(self, name):
        if prose := [block for block in self.docs[name] if is_prose(block)]:
            self.place(name, unmarked(self.chance.choice(prose)))

    def insert(self, name):
        for _ in range(3):
            at = self.chance.randint(0, len(self.docs[name]))
            self.docs[name].insert(at, f"Note {self.chance.random():.6f} was added here later.")

    def rewrap(self, name):
        width = self.chance.randint(50, 110)
        self.docs[name] = [
            textwrap.fill(block, width, break_long_words=False) if is_prose(block) else block
            for block in self.docs[name]
        ]

    def restyle(self, name):
        styles = ["**{}**", "_{}_", "`{}`", "[{}](other/page.md#part)", *["{}"] * 16]
        self.docs[name] = [
            WORD.sub(lambda word: self.chance.choice(styles).format(word[0]), block)
            if is_prose(block) and "[" not in block
            else re.sub(r"\]\((?=[\w.])", "](../moved/", block)
            for block in self.docs[name]
        ]

    def sections(self, name):
        """By heading; in a text without headings, runs of five paragraphs."""
        blocks = self.docs[name]
        starts = [at for at, block in enumerate(blocks) if block.startswith("## ")]
        starts = sorted({0, *(starts or range(0, len(blocks), 5))})
        return [blocks[a:b] for a, b in zip(starts, [*starts[1:], len(blocks)], strict=True)]

    def reorder(self, name):
        sections = self.sections(name)
        self.chance.shuffle(sections)
        self.docs[name] = [block for section in sections for block in section]

    def rename(self, name):
        self.docs[f"renamed/{name}"] = self.docs.pop(name)

    def split(self, name):
        sections = self.sections(name)
        cut = sum(map(len, sections[: len(sections) // 2]))
        self.docs[f"split/{name}"] = ["# Continued", *self.docs[name][cut:]]
        del self.docs[name][cut:]

    def merge(self, name):
        if others := [it for it in self.touched if it in self.docs and it != name]:
            self.docs[self.chance.choice(others)] += self.docs.pop(name)


def tally(simulation):
    counts = Counter()
    for it in follow(simulation.old, simulation.new, simulation.rows).resolutions:
        number, place = int(it.query_id), it.finding.place
        kind = "changed" if number in simulation.changed else "intact"
        kind = "deleted" if number in simulation.deleted else kind
        truth = simulation.truth.get(number)
        shared = 0
        if place and truth and place.doc_id == truth[0]:
            shared = min(place.end, truth[2]) - max(place.start, truth[1])
            shared /= max(place.end, truth[2]) - min(place.start, truth[1])
        copied = len(it.finding.places) > 1 or it.anchor.rivals is not None
        seen = {
            "labels": True,
            kind: True,
            "wrong": it.finding.automatic and (kind != "intact" or shared < 0.6),
            "intact, asked": kind == "intact" and not it.finding.automatic,
            "intact, asked, with a copy": kind == "intact" and not it.finding.automatic and copied,
            "proposals": it.finding.outcome == "edited",
            "proposals, wrong": it.finding.outcome == "edited" and shared < 0.6,
            "changed, not proposed": kind == "changed" and shared < 0.6,
        }
        counts.update(name for name, happened in seen.items() if happened)
    return counts


def run(corpus, rounds, first_seed=0, rate=0.5):
    seeds = range(first_seed, first_seed + rounds)
    return sum((tally(Simulation(corpus, seed, 500, rate=rate)) for seed in seeds), Counter())


if __name__ == "__main__":
    for rate in (0.2, 0.5):
        counts = run(read_corpus(Path(sys.argv[1])), rounds=20, first_seed=2000, rate=rate)
        print(f"About {rate * 10:.0f} edits a document:", dict(sorted(counts.items())))
