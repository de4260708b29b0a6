"""The review page stores what a person saw and meant, and nothing else. In real Chromium."""

import pytest
from review_page import SELECT, ask, enter, generated_rows, idle, press, reviewing, row_of

from support import facts, read_jsonl, write_files

pytestmark = pytest.mark.slow

IDS_ONLY = """
import pathlib
DOCS = {path.name: path.read_text() for path in pathlib.Path("data/corpus").iterdir()}

def find(query, k):
    words = [word for word in query.lower().strip("?").split() if len(word) == 8]
    names = [name for name, text in DOCS.items() if any(word in text for word in words)]
    return sorted(names, reverse=True) or ["d0.md"]
"""


def change_facts(repo, *numbers):
    for number in numbers:
        repo.edit(f"data/corpus/d{number}.md", f"{number + 10} days", "365 days")


def displace_evidence(repo):
    """New documents outrank the evidence of q0, q1 and q2."""
    names = [row["query"].split()[3] for row in facts()[1][:3]]
    texts = [f"How long {name} keeps records: a year." for name in names]
    write_files(repo / "data/corpus", {f"new{n}.md": text for n, text in enumerate(texts)})
    repo.stages()


def ratings(repo):
    path = repo / "evals/calibration.jsonl"
    rows = read_jsonl(path) if path.exists() else []
    return [(row["faithfulness"], row["relevance"]) for row in rows]


def quotes(row):
    return [piece["quote"] for piece in row["evidence"]]


def test_a_document_that_is_not_relevant_is_stored_so_and_raises_no_measure(repo, page):
    write_files(repo.root, {"ids.py": IDS_ONLY})
    repo.set(retriever={"kind": "python", "target": "ids:find", "code": "ids.py"})
    rows = repo.evalset
    rows[1]["evidence"][0]["grade"] = 2
    repo.evalset = rows
    repo.ragpin("migrate")
    repo.git("checkout", "main")
    repo.commit()
    displace_evidence(repo)
    before = repo.metrics()["doc"]["mrr@10"]
    with reviewing(repo) as url:
        enter(page, url, "disputed")
        press(page, "d")
        repo.stages()
        assert repo.metrics()["doc"]["mrr@10"] == before < 1
        press(page, "a")
    assert repo.evalset[0]["expected_doc_ids"] == {"new0.md": 0}
    assert repo.evalset[1]["expected_doc_ids"] == {"new1.md": 2}


def test_replacing_deletes_only_evidence_that_was_shown(repo, page):
    displace_evidence(repo)
    with reviewing(repo) as url:
        enter(page, url, "disputed")
        rows = repo.evalset
        rows[0]["evidence"].append({"doc_id": "d50.md", "quote": "for 60 days"})
        repo.evalset = rows
        before = repo.files()
        assert "meanwhile" in press(page, "r")
        assert repo.files() == before
        assert "for 60 days" in page.locator("mark").all_inner_texts()
        press(page, "r")
    assert [piece["doc_id"] for piece in repo.evalset[0]["evidence"]] == ["new0.md"]


def test_a_generated_question_that_changed_meanwhile_is_not_accepted(repo, page):
    quote = generated_rows(repo)[0]["evidence"][0]["quote"]
    with reviewing(repo) as url:
        enter(page, url, "generated")
        repo.edit("data/build/generated.jsonl", quote, quote[:-3])
        assert "meanwhile" in press(page, "a")
    assert len(repo.evalset) == 100


@pytest.mark.parametrize(
    ("queue", "button"),
    [
        ("migration", "Drop"),
        ("migration", "Accept"),
        ("generated", "Reject"),
        ("generated", "Accept"),
        ("disputed", "Not relevant"),
    ],
)
def test_a_double_click_decides_one_item(repo, page, queue, button):
    if queue == "migration":
        change_facts(repo, 1, 2, 3)
    if queue == "disputed":
        displace_evidence(repo)
    with reviewing(repo) as url:
        enter(page, url, queue)
        waiting = int(page.inner_text("[aria-current] .chip"))
        click_twice(page, button)
        assert int(page.inner_text("[aria-current] .chip")) == waiting - 1


# The second click comes as the next item appears, however fast the machine is.
CLICK_TWICE = """name => new Promise(resolve => {
  const click = () => [...document.querySelectorAll("#actions button")]
    .find(button => button.textContent.startsWith(name)).click();
  const observer = new MutationObserver(() => {
    observer.disconnect();
    setTimeout(() => resolve(click()), 50);
  });
  observer.observe(document.querySelector("main"), { childList: true, subtree: true });
  click();
})"""


def click_twice(page, button):
    page.evaluate(CLICK_TWICE, button)
    idle(page)


def test_a_double_click_gives_one_rating_and_undoes_one(repo, page):
    with reviewing(repo) as url:
        enter(page, url, "calibration")
        click_twice(page, "Yes")
        assert ratings(repo) == []
        click_twice(page, "No")
        assert page.inner_text("h2").startswith("1.")
        press(page, "2", "2")
        click_twice(page, "Undo")
    assert ratings(repo) == [(1, 0)]


def test_undo_takes_back_a_wrong_first_rating_before_a_saved_one(repo, page):
    with reviewing(repo) as url:
        enter(page, url, "calibration")
        press(page, "1", "2", "3", "z")
        assert ratings(repo) == [(1, 0.5)]
        press(page, "2", "1")
    assert ratings(repo) == [(1, 0.5), (0.5, 1)]


@pytest.mark.parametrize("field", ["query", "tags", "document"])
def test_typing_on_after_enter_stays_text(repo, page, field):
    with reviewing(repo) as url:
        enter(page, url, "label")
        ask(page, "archive")
        page.fill(f"#{field}", "d1.md")
        press(page, "Enter", "u")
        assert len(repo.evalset) == 100
        assert page.input_value(f"#{field}") == "d1.mdu"


def test_typing_outside_a_field_decides_nothing(repo, page):
    with reviewing(repo) as url:
        enter(page, url, "generated")
        before = repo.files()
        page.keyboard.type("what day")
        idle(page)
        assert repo.files() == before


def test_undoing_what_was_typed_leaves_the_last_label(repo, page):
    with reviewing(repo) as url:
        enter(page, url, "label")
        page.fill("#query", "do you sell hardware")
        press(page, "Escape", "u", "x", "Backspace", "Control+z")
    assert row_of(repo, "do you sell hardware")["unanswerable"]


def test_a_kept_passage_stays_with_its_question(repo, page):
    first, second = (row["query"] for row in facts()[1][:2])
    with reviewing(repo) as url:
        enter(page, url, "label")
        ask(page, f"{first} at most")
        page.evaluate(SELECT, ["10 days", 0])
        press(page, "e")
        ask(page, f"{second} at most")
        page.evaluate(SELECT, ["11 days", 0])
        press(page, "Enter")
        assert quotes(row_of(repo, f"{second} at most")) == ["11 days"]

        ask(page, f"{first} at most")
        for words in ("Page 0", "archive"):
            page.evaluate(SELECT, [words, 0])
            press(page, "e")
        press(page, "z")
        page.evaluate(SELECT, ["10 days", 0])
        press(page, "Enter")
    assert quotes(row_of(repo, f"{first} at most")) == ["Page 0", "10 days"]
    assert quotes(row_of(repo, f"{second} at most")) == ["11 days"]


def test_a_selection_is_not_saved_under_another_question(repo, page):
    with reviewing(repo) as url:
        enter(page, url, "label")
        ask(page, "archive")
        page.evaluate(SELECT, ["keeps records", 0])
        page.fill("#query", "something else")
        assert "Select the text" in press(page, "Escape", "Enter")
    assert len(repo.evalset) == 100


@pytest.mark.parametrize("how", ["key", "click", "selection"])
def test_accept_takes_what_is_highlighted_or_selected(repo, page, how):
    write_files(repo / "data/corpus", {"twice.md": "First. Same words.\n\nSecond. Same words.\n"})
    evidence = [{"doc_id": "twice.md", "quote": "Same words."}]
    repo.evalset = [*repo.evalset, {"id": "twice", "query": "which words", "evidence": evidence}]
    with reviewing(repo) as url:
        enter(page, url, "migration")
        if how == "key":
            press(page, "j")
        elif how == "click":
            page.click("text=candidate 2")
        else:
            page.evaluate(SELECT, ["Second", 0])
        press(page, "a")
    (piece,) = repo.evalset[-1]["evidence"]
    expected = ("Second", 20) if how == "selection" else ("Same words.", 28)
    assert (piece["quote"], piece["start"]) == expected


def test_a_label_of_grade_0_does_not_look_like_evidence(repo, page):
    rows = repo.evalset
    rows[0]["evidence"].append({"doc_id": "d5.md", "quote": "records for 16 days", "grade": 0})
    repo.evalset = rows
    change_facts(repo, 1)
    with reviewing(repo) as url:
        enter(page, url, "migration")
        assert "not relevant" in page.inner_text("main")
        assert "Accept as not relevant" in page.inner_text("#actions")
        press(page, "a")
        assert "not relevant" not in page.inner_text("body")
    assert repo.evalset[0]["evidence"][1]["grade"] == 0


@pytest.mark.parametrize("how", ["key", "click"])
def test_new_evidence_survives_editing_the_generated_question(repo, page, how):
    with reviewing(repo) as url:
        enter(page, url, "generated")
        page.dblclick("[data-start] >> nth=0", position={"x": 25, "y": 8})
        word = page.evaluate("getSelection().toString()")
        press(page, "e") if how == "key" else page.click("text=Generated question")
        ask(page, "In my own words?")
    assert quotes(row_of(repo, "In my own words?")) == [word]


@pytest.mark.parametrize("change", ["document", "chunker"])
def test_a_finished_migration_is_not_reversed(repo, page, change):
    change_facts(repo, 1)
    with reviewing(repo) as url:
        enter(page, url, "migration")
        if change == "document":
            repo.git("mv", "data/corpus/d2.md", "data/corpus/renamed.md")
        else:
            repo.set(chunk__size=60)
        repo.ragpin("migrate", expect=1)
        assert "on disk" in press(page, "a")
    repo.ragpin("migrate", "--check")


def test_a_candidate_that_was_edited_again_is_shown_again(repo, page):
    change_facts(repo, 1)
    with reviewing(repo) as url:
        enter(page, url, "migration")
        repo.edit("data/corpus/d1.md", "365 days", "366 days")
        assert "meanwhile" in press(page, "a")
        assert page.inner_text("ins").strip() == "366"
        press(page, "a")
    assert quotes(repo.evalset[1])[0].endswith("366 days.")


def test_an_edited_chunker_is_followed_without_a_restart(repo, page):
    write_files(repo.root, {"split.py": "def split(text):\n    return [text]\n"})
    repo.set(chunk={"kind": "python", "target": "split:split"})
    change_facts(repo, 1)
    with reviewing(repo) as url:
        enter(page, url, "migration")
        repo.edit("split.py", "[text]", "text.splitlines()")
        repo.ragpin("migrate", expect=1)
        assert "on disk" in press(page, "a")
    repo.ragpin("migrate", "--check")
