"""The measures of trec_eval, for all queries at once."""

from dataclasses import dataclass

import numpy as np

from ragpin.measures.arrays import Floats, Ints, first_of_each, ranks, share, total


@dataclass(frozen=True)
class LabelledHits:
    """This is all that the measures need of a run: its labelled hits, and the labels.

    `query`, `item`, `rank` and `grade` hold a row per labelled hit. An item is the number of a
    document or a chunk.
    """

    retrieved: Ints
    """Each query has this many hits, labelled or not."""
    query: Ints
    item: Ints
    rank: Ints
    grade: Ints
    ideal_query: Ints
    ideal_grade: Ints
    """The two `ideal` arrays hold the relevant labels of each query, highest grade first."""

    @classmethod
    def match(
        cls,
        queries: int,
        hit_query: Ints,
        hit_item: Ints,
        label_query: Ints,
        label_item: Ints,
        label_grade: Ints,
    ) -> "LabelledHits":
        """Pair hits, which come in order of query and rank, with their labels.

        A repeated hit is dropped and the rest renumbered; a repeated label has its highest grade.
        """
        order = np.lexsort((-label_grade, label_query))
        order = order[first_of_each((label_query << 32 | label_item)[order])]
        label_query, label_grade = label_query[order], label_grade[order]
        label_key = label_query << 32 | label_item[order]

        hit_key = hit_query << 32 | hit_item
        kept = first_of_each(hit_key)
        hit_query, hit_key = hit_query[kept], hit_key[kept]

        by_key = np.argsort(label_key)
        slot = np.searchsorted(label_key[by_key], hit_key)
        labelled = np.append(label_key[by_key], -1)[slot] == hit_key
        relevant = label_grade > 0
        return cls(
            np.bincount(hit_query, minlength=queries),
            hit_query[labelled],
            hit_item[kept[labelled]],
            ranks(hit_query)[labelled],
            label_grade[by_key[slot[labelled]]],
            label_query[relevant],
            label_grade[relevant],
        )

    def measure(self, name: str, k: int | None, level: int = 1) -> Floats:
        """Return a measure's value for each query, over its first `k` hits.

        Grades from `level` up are relevant, but nDCG takes every gain, as in trec_eval. "judged" is
        the share of hits that have a label, and has nothing to do with a model as judge.
        """
        queries = len(self.retrieved)
        cut = k or np.iinfo(np.int64).max
        if name == "judged":
            labelled = total(self.query, (self.rank <= cut) & (self.grade >= 0), queries)
            return share(labelled, np.minimum(self.retrieved, cut))
        counted = (self.rank <= cut) & (self.grade >= (1 if name == "ndcg" else level))
        query, rank, grade = self.query[counted], self.rank[counted], self.grade[counted]
        found = np.bincount(query, minlength=queries).astype(np.float64)
        relevant = np.bincount(self.ideal_query[self.ideal_grade >= level], minlength=queries)
        match name:
            case "success":
                return np.minimum(found, 1)
            case "recall":
                return share(found, relevant)
            case "precision":
                return share(found, k or self.retrieved)
            case "mrr":
                return total(query, (ranks(query) == 1) / rank, queries)
            case "map":
                return share(total(query, ranks(query) / rank, queries), relevant)
            case "ndcg":
                ideal_rank = ranks(self.ideal_query)
                ideal = self.ideal_grade / np.log2(ideal_rank + 1) * (ideal_rank <= cut)
                gain = total(query, grade / np.log2(rank + 1), queries)
                return share(gain, total(self.ideal_query, ideal, queries))
        raise ValueError(name)
