import re

import pytest

from ragpin.synth.offline import generate
from ragpin.synth.settings import SynthSettings
from ragpin.text.stopwords import STOPWORDS

from support import facts


def test_quotes_are_in_the_snapshot_and_a_new_document_keeps_nearly_all_queries():
    docs, _ = facts(101)
    fewer = dict(list(docs.items())[:100])
    before, after = (generate(corpus, SynthSettings(count=50)) for corpus in (fewer, docs))
    assert len(before) == 50
    assert len({row["id"] for row in before} & {row["id"] for row in after}) >= 47
    for (evidence,) in (row["evidence"] for row in after):
        assert docs[evidence["doc_id"]].startswith(evidence["quote"], evidence["start"])


def test_the_seed_picks_other_passages():
    docs, _ = facts()
    assert generate(docs, SynthSettings(count=9, seed=1)) != generate(docs, SynthSettings(count=9))


def test_tiny_documents_give_the_full_count():
    assert len(generate(facts(100)[0], SynthSettings())) == 200


def test_a_question_leaves_out_the_words_of_its_answer():
    text = (
        "# Retention\n\nThe service deletes audit logs from cold storage after ninety days, unless "
        "an administrator has placed the account under [legal hold](https://example.org/target)."
    )
    for seed in range(50):
        (row,) = generate({"a.md": text}, SynthSettings(seed=seed))
        (evidence,) = row["evidence"]
        asked, quoted = (
            set(re.findall(r"\w+", text.lower())) - STOPWORDS
            for text in (row["query"], evidence["quote"])
        )
        assert row["query"].endswith("?")
        assert text.startswith(evidence["quote"], evidence["start"])
        assert not asked & {*quoted, "https", "target"}


@pytest.mark.parametrize(
    "text",
    [
        "审计日志会在系统中保留九十天，之后将被永久删除并且无法恢复。",
        "บันทึกการตรวจสอบจะถูกเก็บไว้ในระบบเป็นเวลาเก้าสิบวันแล้วจึงถูกลบอย่างถาวร",
        "تحفظ سجلات التدقيق في النظام لمدة تسعين يوما ثم تحذف نهائيا.",
    ],
)
def test_other_scripts_give_queries_of_their_own_words(text):
    (row,) = generate({"a": text}, SynthSettings())
    (evidence,) = row["evidence"]
    assert text.startswith(evidence["quote"], evidence["start"])
    assert all(word in text for word in row["query"].split())


def test_without_a_stop_list_queries_still_prefer_words_of_the_topic():
    text = (
        "Die Protokolle von der Anmeldung und die Berichte von der Abrechnung werden in der "
        "Datenbank und in der Sicherung von dem Verwalter aufbewahrt."
    )
    rows = (generate({"a": text}, SynthSettings(seed=seed))[0] for seed in range(50))
    assert sum(max(map(len, row["query"].split())) > 5 for row in rows) >= 47
