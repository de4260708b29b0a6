"""The review page in real Chromium, through to the files on disk."""

import json
import re
import signal
import socket
import subprocess

import pytest
import requests
from review_page import SELECT, ask, enter, generated_rows, press, reviewing, row_of

from support import facts, read_jsonl, write_files

pytestmark = pytest.mark.slow


def test_one_selection_and_one_key_label_the_right_characters_in_any_script(repo, page):
    quotes = {
        "😀 emoji": "👩‍💻 works",
        "保留": "保留九十天",
        "السجلات": "تُحفظ السجلات",
        "echo": "same words",
    }
    text = "😀 emoji 𠮷 " + " / ".join(f"{quote} then {quote}" for quote in quotes.values())
    text += " echo <img src=x onerror=alert(1)><script>alert(2)</script>"
    write_files(repo / "data/corpus", {"<b>mixed.md": text})
    with reviewing(repo) as url:
        enter(page, url, "label")
        for question, quote in quotes.items():
            ask(page, question)
            assert page.locator("main img, main script").count() == 0
            page.evaluate(SELECT, [quote, 1])
            assert "on disk" in press(page, "Enter")
            assert row_of(repo, question)["evidence"] == [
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
        first, second = row_of(repo, "zebra"), row_of(repo, "do you sell hardware")
        assert (first["evidence"][0]["grade"], first["tags"], first["reference_answer"]) == (
            2,
            ["road", "safety"],
            "Far",
        )
        assert re.fullmatch("q-[0-9a-f]{6,}", second.pop("id"))
        assert second == {"query": "do you sell hardware", "unanswerable": True}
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
    assert row_of(repo, "archive")["evidence"][0]["quote"] == "Page"
    tags = {row["id"]: row.get("tags") for row in repo.evalset}
    assert (tags["q0"], tags["q99"]) == (["first edit"], ["second edit"])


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
    quotes = {row["id"]: row["evidence"][0]["quote"] for row in repo.evalset}
    assert quotes["q1"].endswith("for 365 days.")
    assert (quotes["q2"], quotes.get("q3")) == ("365 days", None)
    assert len(list((repo / "evals/migrations").iterdir())) == 2
    repo.dvc("repro")
    repo.ragpin("gate")


def test_a_better_answer_in_a_new_document_becomes_a_label(repo, page):
    names = [row["query"].split()[3] for row in facts()[1][:2]]
    texts = [f"How long {name} keeps records: a year." for name in names]
    write_files(repo / "data/corpus", {f"new{n}.md": text for n, text in enumerate(texts)})
    repo.dvc("repro")
    assert repo.metrics()["doc"]["mrr@10"] < 1
    with reviewing(repo) as url:
        enter(page, url, "disputed")
        assert "new0.md" in page.inner_text(".passage")
        page.evaluate(SELECT, ["a year", 0])
        press(page, "r", "d")
    first, second = repo.evalset[:2]
    assert [piece["quote"] for piece in first["evidence"]] == ["a year"]
    assert [piece.get("grade", 1) for piece in second["evidence"]] == [1, 0]
    repo.dvc("repro")
    assert "Relabelled (1): q0" in repo.ragpin("gate", expect=None).stdout


def test_generated_questions_move_or_go_for_good(repo, page):
    generated = generated_rows(repo)
    with reviewing(repo) as url:
        enter(page, url, "generated")
        press(page, "a", "e")
        ask(page, "In my own words?")
        press(page, "d")
    assert {row["query"]: row["origin"]["id"] for row in repo.evalset if "origin" in row} == {
        generated[0]["query"]: generated[0]["id"],
        "In my own words?": generated[1]["id"],
    }
    assert [row["id"] for row in read_jsonl(repo / "evals/rejected.jsonl")] == [generated[2]["id"]]
    repo.dvc("repro")
    assert generated_rows(repo) == generated[3:]
    repo.ragpin("gate")


def test_calibration_writes_what_calibrate_reads(repo, page):
    from ragpin.answers.calibration import read_ratings

    with reviewing(repo) as url:
        enter(page, url, "calibration")
        press(page, "1", "2", "3", "1")
    rated = read_ratings(repo / "evals/calibration.jsonl")
    assert [answer.human for answer in rated] == [
        {"faithfulness": 1, "relevance": 0.5},
        {"faithfulness": 0, "relevance": 1},
    ]
    assert all(answer.case.contexts for answer in rated)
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


def test_the_terminal_shows_the_address_and_no_requests(repo):
    command = ["ragpin", "review", "--no-browser"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, cwd=repo.root, text=True, **pipes) as server:
        try:
            assert requests.get(server.stdout.readline().strip(), timeout=30).status_code == 200
            server.send_signal(signal.SIGINT)
            stdout, stderr = server.communicate(timeout=30)
        finally:
            server.kill()
    assert (server.returncode, stdout) == (0, "")
    assert stderr == "Press Ctrl-C to stop. Each decision is saved as you make it.\n"


def test_a_port_in_use_is_named(repo):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        result = repo.ragpin("review", "--no-browser", "--port", port, expect=2)
    assert f"Port {port} cannot be used" in result.stderr
    assert "--port" in result.stderr
    assert result.stdout == ""
