"""Is a topic that the eval set lacks found? python -m benchmarks.held_out_topics DOCS EVALSET

Each topic (a folder of documents, or else a document) is in turn left out of the eval set and
made a tenth of the traffic. The rest of the traffic is the eval set's own questions, or else
other questions on its topics.
"""

import random
import sys
from collections import Counter
from datetime import date
from pathlib import Path

from ragpin.corpus.chunks import chunk_corpus
from ragpin.corpus.readers import read_corpus
from ragpin.corpus.settings import ChunkSettings
from ragpin.labels.evalset import read_queries
from ragpin.monitor.coverage import coverage
from ragpin.retrieval.builtin import build_index, search_index
from ragpin.retrieval.settings import IndexSettings


def found(docs, evalset, other_questions, most_topics=8):
    """For each of the largest topics, whether most examples of the top cluster are its own."""
    chunks = chunk_corpus(read_corpus(docs), ChunkSettings())
    index, chance = build_index(chunks, IndexSettings(), None), random.Random(0)
    topic = {
        it.text: it.labels[0].doc_id.split("/")[0] for it in read_queries(evalset) if it.labels
    }
    outcomes = {}
    for held, _ in Counter(topic.values()).most_common(most_topics):
        own = [query for query in topic if topic[query] == held]
        others = chance.sample([it for it in topic if topic[it] != held], len(topic) - len(own))
        labelled = others[: min(len(others) // 2 if other_questions else len(others), 200)]
        usual = others[len(labelled) :] if other_questions else labelled
        asked = chance.choices(usual, k=1800) + chance.choices(own, k=200)
        traffic = [(date(2026, 1, 1), query) for query in asked]
        result = coverage(
            traffic, labelled, lambda queries: search_index(index, chunks, queries, 5, None)
        )
        examples = result.uncovered[0].examples if result.uncovered else []
        outcomes[held] = 2 * sum(topic[query] == held for query in examples) > len(examples)
    return outcomes


if __name__ == "__main__":
    for other_questions in (False, True):
        outcomes = found(Path(sys.argv[1]), Path(sys.argv[2]), other_questions)
        print(
            f"other questions: {other_questions}; found {sum(outcomes.values())} of {len(outcomes)}"
        )
