"""Kinds of production queries that the eval set does not cover."""

from collections import Counter, defaultdict
from collections.abc import Callable
from datetime import date

import msgspec
import numpy as np
import pyarrow as pa

from ragpin.text.words import topic_words, words

FEWEST_QUERIES = 30
MOST_QUERIES = 10_000
MOST_CLUSTERS = 30
DIMENSIONS = 100
# A cluster is uncovered when its share of the eval set is under this much of its share of traffic.
COVERED = 0.4
# The cosine from which an eval query stands for a production query.
RESEMBLES = 0.75
# An eval query is in a cluster when it is this near the centre, beside the usual member.
BELONGS = 0.7
EXAMPLES = 5
# Examples that share this much of their words are the same question.
SAME_QUESTION = 0.6

Search = Callable[[dict[str, str]], pa.Table]


class Cluster(msgspec.Struct):
    terms: list[str]
    share: float
    eval_queries: int
    examples: list[str]


class Coverage(msgspec.Struct):
    share: float
    """Of the sampled traffic, in uncovered clusters."""
    by_day: dict[date, float]
    uncovered: list[Cluster]
    """The largest gap first."""


def coverage(
    traffic: list[tuple[date, str]],
    labelled: list[str],
    search: Callable[[dict[str, str]], pa.Table],
) -> Coverage | None:
    """Queries that no eval query resembles are clustered, by their words and their documents."""
    counts = Counter(query for _, query in traffic)
    asked = [query for query, _ in counts.most_common(MOST_QUERIES) if topic_words(query)]
    if len(asked) < FEWEST_QUERIES:
        return None
    cluster, centrality, in_eval = _clusters(asked, labelled, search)
    weights, novel = np.array([counts[query] for query in asked]), cluster >= 0
    shares = np.bincount(cluster[novel], weights[novel], len(in_eval)) / weights.sum()
    eval_shares = in_eval / max(len(labelled), 1)
    # One question that is asked all day is a smaller gap than many different ones.
    variety = (
        np.bincount(cluster[novel], np.log1p(weights[novel]), len(in_eval))
        / np.log1p(weights).sum()
    )
    by_gap = np.argsort(eval_shares - variety, kind="stable").tolist()
    uncovered = [it for it in by_gap if eval_shares[it] < COVERED * shares[it]]

    is_uncovered = {
        query: it in uncovered for query, it in zip(asked, cluster.tolist(), strict=True)
    }
    by_day = defaultdict[date, list[bool]](list)
    for day, query in traffic:
        by_day[day] += [is_uncovered[query]] if query in is_uncovered else []
    central = np.argsort(-centrality, kind="stable")
    members = {it: [asked[row] for row in central[cluster[central] == it]] for it in uncovered}
    return Coverage(
        round(float(shares[uncovered].sum()), 4),
        {day: round(float(np.mean(flags)), 4) for day, flags in sorted(by_day.items()) if flags},
        [
            Cluster(
                _terms(members[it]),
                round(float(shares[it]), 4),
                int(in_eval[it]),
                _examples(members[it], labelled),
            )
            for it in uncovered
        ],
    )


def _clusters(
    asked: list[str], labelled: list[str], search: Search
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each query's cluster (-1 if it resembles an eval query) and its cosine to the centre, and
    each cluster's number of eval queries."""
    from sklearn.cluster import KMeans
    from sklearn.preprocessing import normalize

    ours, known = np.split(_points(asked + labelled, search), [len(asked)])
    novel = (ours @ known.T).max(axis=1, initial=0) < RESEMBLES
    cluster, centrality = np.full(len(asked), -1), np.zeros(len(asked))
    if not (distinct := len(np.unique(ours[novel].round(6), axis=0))):
        return cluster, centrality, np.zeros(0)
    size = int(np.clip((distinct / 2) ** 0.5, 1, MOST_CLUSTERS))
    model = KMeans(size, n_init=4, random_state=0).fit(ours[novel])
    centres = normalize(model.cluster_centers_)
    cluster[novel], centrality[novel] = (
        model.labels_,
        (ours[novel] * centres[model.labels_]).sum(axis=1),
    )
    usual = np.array([np.median(centrality[cluster == it]) for it in range(size)])
    closeness = known @ centres.T
    nearest = closeness.argmax(axis=1)
    inside = closeness.max(axis=1) >= BELONGS * usual[nearest]
    return cluster, centrality, np.bincount(nearest[inside], minlength=size)


def _points(texts: list[str], search: Search) -> np.ndarray:
    from scipy import sparse
    from sklearn.decomposition import TruncatedSVD
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.preprocessing import normalize

    # Two questions on one topic often share no word, but find the same documents.
    found: list[list[str]] = [[] for _ in texts]
    run = search({str(row): text for row, text in enumerate(texts)})
    for row, doc_id in zip(run["query_id"].to_pylist(), run["doc_id"].to_pylist(), strict=True):
        found[int(row)].append(doc_id)
    parts = [TfidfVectorizer(analyzer=topic_words).fit_transform(texts)]
    parts += [TfidfVectorizer(analyzer=list).fit_transform(found)] if any(found) else []
    vectors = sparse.hstack(parts).tocsr()
    return normalize(
        TruncatedSVD(min(DIMENSIONS, *vectors.shape), random_state=0).fit_transform(vectors)
    )


def _terms(queries: list[str]) -> list[str]:
    counts = Counter(
        word for query in queries for word in dict.fromkeys(words(query)) if topic_words(word)
    )
    return [word for word, _ in counts.most_common(5)]


def _examples(queries: list[str], labelled: list[str]) -> list[str]:
    seen, examples = [set(topic_words(query)) for query in labelled], []
    for query in queries[:200]:
        own = set(topic_words(query))
        if all(len(own & other) < SAME_QUESTION * len(own | other) for other in seen):
            seen.append(own)
            examples.append(query)
        if len(examples) == EXAMPLES:
            break
    return examples
