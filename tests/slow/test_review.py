"""The review page in real Chromium, through to the files on disk."""

import json

import pytest
import requests
from review_page import SELECT, ask, enter, press, reviewing

from support import facts, read_jsonl, write_files

pytestmark = pytest.mark.slow


def test_one_selection_and_one_key_label_the_right_characters_in_any_script(repo, page):
    quotes = {
        "😀 emoji": "👩‍💻 works",
        "保留": "保留九十天",
        "السجلات": "تُحفظ السجلات",
        "echo": "same words",
    }
    text = "😀 emoji 𠮷 " + " / ".join(f"{it} then {it}" for it in quotes.values())
    text += " echo <img src=x onerror=alert(1)><script>alert(2)</script>"
    write_files(repo / "data/corpus", {"<b>mixed.md": text})
    with reviewing(repo) as url:
        enter(page, url, "label")
        for question, quote in quotes.items():
            ask(page, question)
            assert page.locator("main img, main script").count() == 0
            page.evaluate(SELECT, [quote, 1])
            assert "on disk" in press(page, "Enter")
            assert repo.evalset[-1]["evidence"] == [
                {"doc_id": "<b>mixed.md", "quote": quote, "start": text.rindex(quote)}
            ]
    assert "migration is pending" not in repo.dvc("repro")
    assert repo.metrics()["queries"] == 104


def test_the_production_queue_the_whole_document_and_undo(repo, page):
    write_files(
        repo / "data/corpus",
        {"long.md": "Zebra crossing.\n\n" + "Filler text here.\n" * 2000 + "Far answer."},
    )
    write_files(
        repo / ".ragpin", {"queue.jsonl": '{"query": "zebra"}\n{"query": "do you sell hardware"}\n'}
    )
    before = repo.files()
    with reviewing(repo) as url:
        enter(page, url, "label")
        page.fill("#tags", "road, safety")
        page.fill("#reference", "Far")
        press(page, "Escape", "o", "2")
        page.evaluate(SELECT, ["Far answer", 0])
        press(page, "Enter", "u")
        first, second = repo.evalset[-2:]
        assert (first["evidence"][0]["grade"], first["tags"], first["reference_answer"]) == (
            2,
            ["road", "safety"],
            "Far",
        )
        assert second == {"id": "q-002", "query": "do you sell hardware", "unanswerable": True}
        press(page, "Control+z", "z")
        assert repo.files() == before


def test_an_editors_change_is_never_overwritten(repo, page):
    with reviewing(repo) as url:
        enter(page, url, "label")
        ask(page, "archive")
        repo.edit("evals/evalset.jsonl", '"billing"', '"first edit"')
        page.dblclick("[data-start] >> nth=0", position={"x": 25, "y": 8})
        press(page, "Enter")
        repo.edit("evals/evalset.jsonl", '"general"', '"second edit"')
        assert "changed meanwhile" in press(page, "Control+z")
    assert repo.evalset[-1]["evidence"][0]["quote"] == "Page"
    assert (repo.evalset[0]["tags"], repo.evalset[99]["tags"]) == (["first edit"], ["second edit"])


def test_migration_in_two_tabs(repo, page):
    for number in (1, 2, 3):
        repo.edit(f"data/corpus/d{number}.md", f"{number + 10} days", "365 days")
    with reviewing(repo) as url:
        other = page.context.browser.new_page()
        enter(other, url, "migration")
        enter(page, url, "migration")
        assert (page.inner_text("del").strip(), page.inner_text("ins").strip()) == ("11", "365")
        press(page, "a")
        assert "meanwhile" in press(other, "d")
        page.evaluate(SELECT, ["365 days", 0])
        press(page, "Enter", "d")
        assert "No label needs a decision" in page.inner_text("main")
    quotes = {it["id"]: it["evidence"][0]["quote"] for it in repo.evalset}
    assert quotes["q1"].endswith("for 365 days.")
    assert (quotes["q2"], quotes.get("q3")) == ("365 days", None)
    assert len(list((repo / "evals/migrations").iterdir())) == 2
    repo.dvc("repro")
    repo.ragpin("gate")


def test_a_better_answer_in_a_new_document_becomes_a_label(repo, page):
    names = [it["query"].split()[3] for it in facts()[1][:2]]
    write_files(
        repo / "data/corpus",
        {f"new{n}.md": f"How long {it} keeps records: a year." for n, it in enumerate(names)},
    )
    repo.dvc("repro")
    assert repo.metrics()["doc"]["mrr@10"] < 1
    with reviewing(repo) as url:
        enter(page, url, "disputed")
        assert "new0.md" in page.inner_text(".passage")
        page.evaluate(SELECT, ["a year", 0])
        press(page, "r", "d")
    first, second = repo.evalset[:2]
    assert [it["quote"] for it in first["evidence"]] == ["a year"]
    assert [it.get("grade", 1) for it in second["evidence"]] == [1, 0]
    repo.dvc("repro")
    assert "Relabelled (1): q0" in repo.ragpin("gate", expect=None).stdout


def test_generated_questions_move_or_go_for_good(repo, page):
    generated = read_jsonl(repo / "evals/synthetic.jsonl")
    with reviewing(repo) as url:
        enter(page, url, "generated")
        press(page, "a", "e")
        ask(page, "In my own words?")
        press(page, "d")
    assert [(it["query"], it["origin"]["id"]) for it in repo.evalset[-2:]] == [
        (generated[0]["query"], generated[0]["id"]),
        ("In my own words?", generated[1]["id"]),
    ]
    assert [it["id"] for it in read_jsonl(repo / "evals/rejected.jsonl")] == [generated[2]["id"]]
    repo.dvc("repro")
    assert read_jsonl(repo / "evals/synthetic.jsonl") == generated[3:]
    repo.ragpin("gate")


def test_calibration_writes_what_calibrate_reads(repo, page):
    from ragpin.answers.calibration import read_ratings

    with reviewing(repo) as url:
        enter(page, url, "calibration")
        press(page, "1", "2", "3", "1")
    rated = read_ratings(repo / "evals/calibration.jsonl")
    assert [it.human for it in rated] == [
        {"faithfulness": 1, "relevance": 0.5},
        {"faithfulness": 0, "relevance": 1},
    ]
    assert all(it.case.contexts for it in rated)
    assert "Running stage" not in repo.dvc("repro")


def test_the_server_answers_only_its_own_page(repo):
    with reviewing(repo) as url:
        address, _, token = url.partition("/?token=")
        assert address.startswith("http://127.0.0.1:")
        decision = json.dumps({"action": "unanswerable", "query": "x"})

        def post(**headers):
            return requests.post(
                f"{address}/api/label", decision, headers=headers, timeout=30
            ).status_code

        ours = {"X-Token": token}
        refused = [
            post(),
            post(**{"X-Token": "é"}),
            post(**ours, Host="example.com"),
            post(**ours, Origin="http://example.com"),
            post(**ours, Origin="null"),
        ]
        assert refused == [403] * 5
        assert requests.get(address, timeout=30).status_code == 403
        assert len(repo.evalset) == 100
        assert post(**ours) == 200
