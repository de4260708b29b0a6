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
# From this cosine up, an eval query stands for a production query.
RESEMBLES = 0.75
# An eval query is in a cluster when its cosine to the centre is this share of the median member's.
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
    """This share of the sampled traffic is in uncovered clusters."""
    by_day: dict[date, float]
    uncovered: list[Cluster]
    """The largest gap comes first."""


def coverage(
    traffic: list[tuple[date, str]], labelled: list[str], search: Search
) -> Coverage | None:
    """Cluster the queries that no eval query resembles, by their words and their documents.

    Return the clusters that the eval set neglects, or None if there is too little traffic.
    """
    counts = Counter(query for _, query in traffic)
    asked = [query for query, _ in counts.most_common(MOST_QUERIES) if topic_words(query)]
    if len(asked) < FEWEST_QUERIES:
        return None
    cluster, centrality, in_eval = _clusters(asked, labelled, search)
    weights, novel = np.array([counts[query] for query in asked]), cluster >= 0
    shares = np.bincount(cluster[novel], weights[novel], len(in_eval)) / weights.sum()
    eval_shares = in_eval / max(len(labelled), 1)
    # One question that is asked all day is a smaller gap than many different ones.
    damped = np.log1p(weights)
    variety = np.bincount(cluster[novel], damped[novel], len(in_eval)) / damped.sum()
    by_gap = np.argsort(eval_shares - variety, kind="stable").tolist()
    uncovered = [number for number in by_gap if eval_shares[number] < COVERED * shares[number]]

    cluster_of = dict(zip(asked, cluster.tolist(), strict=True))
    flags = defaultdict[date, list[bool]](list)
    for day, query in traffic:
        if query in cluster_of:
            flags[day].append(cluster_of[query] in uncovered)
    by_day = {day: round(float(np.mean(flags[day])), 4) for day in sorted(flags)}
    central_first, gaps = np.argsort(-centrality, kind="stable"), []
    for number in uncovered:
        members = [asked[row] for row in central_first[cluster[central_first] == number]]
        share, examples = round(float(shares[number]), 4), _examples(members, labelled)
        gaps.append(Cluster(_terms(members), share, int(in_eval[number]), examples))
    return Coverage(round(float(shares[uncovered].sum()), 4), by_day, gaps)


def _clusters(
    asked: list[str], labelled: list[str], search: Search
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return each query's cluster, its cosine to the centre, and each cluster's eval queries.

    The last is a count. A query that resembles an eval query has the cluster -1.
    """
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
    cluster[novel] = model.labels_
    centrality[novel] = (ours[novel] * centres[model.labels_]).sum(axis=1)
    usual = np.array([np.median(centrality[cluster == number]) for number in range(size)])
    closeness = known @ centres.T
    nearest = closeness.argmax(axis=1)
    inside = closeness.max(axis=1) >= BELONGS * usual[nearest]
    return cluster, centrality, np.bincount(nearest[inside], minlength=size)


def _points(texts: list[str], search: Search) -> np.ndarray:
    """Return a unit vector for each text."""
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
    if any(found):
        parts.append(TfidfVectorizer(analyzer=list).fit_transform(found))
    vectors = sparse.hstack(parts).tocsr()
    reducer = TruncatedSVD(min(DIMENSIONS, *vectors.shape), random_state=0)
    return normalize(reducer.fit_transform(vectors))


def _terms(queries: list[str]) -> list[str]:
    counts = Counter(
        word for query in queries for word in dict.fromkeys(words(query)) if topic_words(word)
    )
    return [word for word, _ in counts.most_common(5)]


def _examples(queries: list[str], labelled: list[str]) -> list[str]:
    """Return the first queries that repeat neither each other nor an eval query."""
    seen, examples = [set(topic_words(query)) for query in labelled], []
    for query in queries[:200]:
        own = set(topic_words(query))
        if all(len(own & other) < SAME_QUESTION * len(own | other) for other in seen):
            seen.append(own)
            examples.append(query)
        if len(examples) == EXAMPLES:
            break
    return examples
