"""What became of the base's documents. Paths in Git cannot tell: params choose among them."""

from dataclasses import dataclass
from functools import cached_property

from ragpin.corpus.readers import Corpus
from ragpin.measures.results import Expected
from ragpin.text.fold import fold
from ragpin.text.sentences import paragraphs


@dataclass
class CorpusChange:
    before: Corpus
    after: Corpus

    @property
    def added(self) -> list[str]:
        return [doc_id for doc_id in self.after if doc_id not in self.before]

    @property
    def edited(self) -> list[str]:
        return [name for name, text in self.after.items() if self.before.get(name, text) != text]

    @cached_property
    def deleted(self) -> list[str]:
        """Return the documents that had text, and are now absent or empty."""
        return [
            doc_id
            for doc_id, text in self.before.items()
            if text.strip() and not self.after.get(doc_id, "").strip()
        ]

    @cached_property
    def lost(self) -> list[str]:
        """Return the deleted documents of which most of the text is in no new or edited one."""
        if not self.deleted:
            return []
        standing = {
            paragraph
            for doc_id in self.added + self.edited
            for paragraph in _paragraphs(self.after[doc_id])
        }
        lost = []
        for doc_id in self.deleted:
            own = _paragraphs(self.before[doc_id])
            kept = sum(len(paragraph) for paragraph in own if paragraph in standing)
            if 2 * kept < sum(map(len, own)):
                lost.append(doc_id)
        return lost

    def still_has(self, evidence: Expected) -> bool:
        """Say whether the text of this evidence of the base is still in the corpus."""
        doc_id = evidence.doc_id
        if doc_id not in self.after:
            return doc_id in self.before and doc_id not in self.lost
        old, new = self.before.get(doc_id, ""), self.after[doc_id]
        return old == new or fold(old[evidence.start : evidence.end]) in fold(new)


def _paragraphs(text: str) -> list[str]:
    return [fold(text[start:end]) for start, end in paragraphs(text)]
