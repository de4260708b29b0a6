from ragpin.synth.offline import generate
from ragpin.synth.settings import SynthSettings

from support import facts


def test_quotes_are_in_the_snapshot_and_a_new_document_keeps_nearly_all_queries():
    docs, _ = facts(101)
    fewer = dict(list(docs.items())[:100])
    before, after = (generate(it, SynthSettings(count=50)) for it in (fewer, docs))
    assert len(before) == 50
    assert len({row["id"] for row in before} & {row["id"] for row in after}) >= 47
    for (evidence,) in (row["evidence"] for row in after):
        assert docs[evidence["doc_id"]].startswith(evidence["quote"], evidence["start"])


def test_the_seed_picks_other_passages():
    docs, _ = facts()
    assert generate(docs, SynthSettings(count=9, seed=1)) != generate(docs, SynthSettings(count=9))


def test_text_without_spaces_gives_queries():
    text = "审计日志会在系统中保留九十天，之后将被永久删除并且无法恢复。"
    assert len(generate({"zh": text}, SynthSettings())) == 1
