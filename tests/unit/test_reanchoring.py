import pytest

from benchmarks import simulated_edits
from benchmarks.relabelling import follow, migration, row
from ragpin.corpus.readers import read_corpus
from ragpin.text.diff import changed_facts, marked, word_diff

from support import CHECKOUT

INTRO = "# Audit logs\n\nThe audit log shows who changed what in a workspace.\n\n"
FACT = "Entries are kept for 90 days and then removed."
RETENTION = f"## Retention\n\nStorage is limited. {FACT} Export them to keep them longer.\n\n"
TABLE = "## Plans\n\n| Plan | Exports |\n|---|---|\n"
TABLE += "| Free | 1 a day |\n| Team | 5 a day |\n| Scale | 50 a day |\n"
AUDIT = INTRO + RETENTION + TABLE
BACKUPS = "# Backups\n\nA backup is taken each night.\n\n## Expiry\n\n"
BACKUPS += "Old ones cost money. {}Ask us for more.\n"
OLD = {"audit.md": AUDIT, "backups.md": BACKUPS.format("")}


def outcome(new, quote="kept for 90 days", old=OLD):
    start = old["audit.md"].index(quote)
    found = follow(old, new, [row("q", "audit.md", old["audit.md"], start, start + len(quote))])
    finding = found.resolutions[0].finding
    place = finding.place
    return finding.outcome, place and place.doc_id, place and found.resolver.quote(place)


def edited(old, new):
    assert old in AUDIT
    return OLD | {"audit.md": AUDIT.replace(old, new)}


@pytest.mark.parametrize(
    ("new", "doc_id", "quote"),
    [
        (edited("# Audit logs\n", "# Audit logs\n\nNew text.\n"), "audit.md", "kept for 90 days"),
        (edited("for 90", "for\n90"), "audit.md", "kept for\n90 days"),
        (edited("90 days", "**[90](a.md) days**"), "audit.md", "kept for **[90](a.md) days"),
        (edited("Storage is limited.", "Disks fill up."), "audit.md", "kept for 90 days"),
        (OLD | {"audit.md": INTRO + TABLE + "\n" + RETENTION}, "audit.md", "kept for 90 days"),
        ({"logs.md": AUDIT}, "logs.md", "kept for 90 days"),
        ({"audit.md": INTRO + TABLE, "kept.md": RETENTION}, "kept.md", "kept for 90 days"),
        ({"all.md": OLD["backups.md"] + "\n" + AUDIT}, "all.md", "kept for 90 days"),
        (OLD | {"v2.md": AUDIT, "audit.md": AUDIT + "\nMore."}, "audit.md", "kept for 90 days"),
    ],
)
def test_the_same_sentence_is_followed(new, doc_id, quote):
    found = outcome(new)
    assert found[0] in ("unchanged", "rechunked", "moved")
    assert found[1:] == (doc_id, quote)


@pytest.mark.parametrize(
    ("old", "new", "proposal"),
    [
        ("90 days", "30 days", "kept for 30 days"),
        ("90 days", "9.0 days", "kept for 9.0 days"),
        ("are kept", "are not kept", "kept for 90 days"),
        ("then removed.", "then archived.", "kept for 90 days"),
        ("then removed.", "then removed, unless you pay.", "kept for 90 days"),
        ("Entries are", "Only paid Entries are", "kept for 90 days"),
        ("90 days", "~~90 days~~", "kept for ~~90 days"),
    ],
)
def test_a_changed_fact_is_never_automatic(old, new, proposal):
    assert outcome(edited(old, new)) == ("edited", "audit.md", proposal)


def test_an_old_copy_does_not_hide_an_edit():
    new = edited("90 days", "30 days") | {"archive.md": AUDIT}
    assert outcome(new) == ("edited", "audit.md", "kept for 30 days")


@pytest.mark.parametrize("replacement", ["", "We never delete anything."])
def test_a_label_does_not_jump_to_an_archived_copy(replacement):
    new = edited(FACT, replacement) | {"v1/audit.md": AUDIT}
    assert outcome(new)[0] in ("ambiguous", "edited")


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("The limit is 10⁶ events.", "The limit is 106 events."),
        ("The limit is `[0-9][a-z]` long.", "The limit is `[0-9][A-Z]` long."),
        ("These are fine:\n\n- a\n- The limit", "These are not fine:\n\n- a\n- The limit"),
        ("| a | GB |\n|-|-|\n| The limit | 5 |", "| a | MB |\n|-|-|\n| The limit | 5 |"),
        ("The limit. See below | 90", "The limit. See below | 30"),
        (
            "# Pro\n\nThe limit is lifted for free.\n\n# Free",
            "# Pro\n\n# Free\n\nThe limit is lifted for free.",
        ),
    ],
)
def test_facts_beside_the_plain_words(old, new):
    found = outcome({"audit.md": INTRO + new}, "The limit", {"audit.md": INTRO + old})
    assert found[0] in ("edited", "ambiguous", "lost")


def test_table_rows():
    assert outcome(edited("5 a day", "8 a day"), "Team") == ("edited", "audit.md", "Team")
    assert outcome(edited("50 a day", "80 a day"), "5 a day")[0] == "rechunked"
    assert outcome(edited("| Team | 5 a day |\n", ""), "5 a day") == ("lost", None, None)


@pytest.mark.parametrize("was_there_before", [True, False])
def test_a_deleted_passage_does_not_pass_to_the_same_words_elsewhere(was_there_before):
    twin = {"backups.md": BACKUPS.format(FACT + " ")}
    old = OLD | twin if was_there_before else OLD
    assert outcome(edited(FACT + " ", "") | twin, old=old)[:2] == ("ambiguous", "backups.md")


def test_repeats_are_told_apart_by_context_or_are_ambiguous():
    old = {"audit.md": AUDIT + "\n" + BACKUPS.format(FACT + " ")}
    new = {"audit.md": BACKUPS.format(FACT + " ") + "\n" + AUDIT}
    start = old["audit.md"].index(FACT)
    found = follow(old, new, [row("q", "audit.md", old["audit.md"], start, start + len(FACT))])
    assert found.resolutions[0].place.start == new["audit.md"].rindex(FACT)
    assert outcome({"one.md": AUDIT, "two.md": AUDIT})[0] == "ambiguous"


def test_text_without_spaces():
    old = {"audit.md": "审计日志很重要。日志会保留90天，之后删除。请及时导出。"}
    wrapped = {"audit.md": "前言。\n\n" + old["audit.md"].replace("保留", "保\n留")}
    assert outcome(wrapped, "保留90天", old)[0] == "rechunked"
    changed = {"audit.md": old["audit.md"].replace("90", "30")}
    assert outcome(changed, "保留90天", old) == ("edited", "audit.md", "保留30天")


@pytest.mark.parametrize(
    ("new", "expected"),
    [
        (edited("90", "30"), ("unchanged", "audit.md")),
        ({"logs.md": AUDIT}, ("moved", "logs.md")),
        ({"logs.md": AUDIT.replace("90", "30") + "\nMore text."}, ("moved", "logs.md")),
        ({"backups.md": OLD["backups.md"]}, ("lost", None)),
        ({"a.md": AUDIT, "b.md": AUDIT}, ("ambiguous", "a.md")),
        ({"audit.md": "Moved away.", "logs.md": AUDIT}, ("ambiguous", "logs.md")),
    ],
)
def test_document_labels(new, expected):
    rows = [{"id": "q", "query": "?", "expected_doc_ids": ["audit.md"]}]
    finding = follow(OLD, new, rows).resolutions[0].finding
    assert (finding.outcome, finding.place and finding.place.doc_id) == expected


def test_a_deleted_document_does_not_pass_to_its_look_alike():
    sister = {"team.md": AUDIT.replace("90", "30")}
    rows = [{"id": "q", "query": "?", "expected_doc_ids": ["audit.md"]}]
    assert follow(OLD | sister, sister, rows).resolutions[0].finding.outcome == "lost"


def test_a_required_phrase_that_left_its_document_is_reported():
    rows = [{"id": "q", "query": "?", "expected_doc_ids": ["audit.md"]}]
    rows[0]["answer_must_contain"] = ["90 Days", "never there"]
    assert follow(OLD, OLD, rows).unsupported_answers() == {}
    assert follow(OLD, edited("90", "190"), rows).unsupported_answers() == {"q": ["90 Days"]}


def test_new_quotes():
    def located(quote, **more):
        rows = [
            {"id": "q", "query": "?", "evidence": [{"doc_id": "audit.md", "quote": quote, **more}]}
        ]
        found = migration(OLD, rows)
        finding = found.resolutions[0].finding
        return finding.outcome, finding.place and finding.place.start

    assert located("a day") == ("ambiguous", AUDIT.index("a day"))
    assert located("a day", start=9999) == ("new", AUDIT.rindex("a day"))
    assert located("ept  for 90 d") == ("new", AUDIT.index("ept for"))
    assert located("are kept for 60 days") == ("edited", AUDIT.index("are kept"))
    assert located("bananas in pyjamas") == ("lost", None)


def test_a_word_diff_marks_numbers_and_negations():
    pieces = word_diff("Logs are kept for 90 days.", "Logs are not kept for 30 days.")
    assert marked(pieces) == "Logs are {+not+} kept for [-90-] {+30+} days."
    assert changed_facts(pieces) == ["Number changed: 90 → 30", "Negation changed: (none) → not"]


def test_a_partial_migration_leaves_the_open_questions_as_they_were():
    edits = simulated_edits.Simulation(read_corpus(CHECKOUT / "data/corpus"), 0, 500)
    first = follow(edits.old, edits.new, edits.rows)
    rows = [first.next_row(query) for query in first.queries]
    second = migration(edits.new, rows, first.next_lock())
    assert len(first.undecided) > 50
    assert [it.finding for it in second.undecided] == [it.finding for it in first.undecided]
    assert set(second.counts()) <= {"unchanged", "edited", "ambiguous", "lost"}


def test_simulated_edits():
    counts = simulated_edits.run(read_corpus(CHECKOUT / "data/corpus"), 10)
    assert counts["labels"] == 5000
    assert min(counts["changed"], counts["deleted"]) > 200
    assert counts["wrong"] == 0
    assert counts["intact, asked"] <= 0.02 * counts["intact"]
    assert counts["proposals, wrong"] <= 0.1 * counts["proposals"]
