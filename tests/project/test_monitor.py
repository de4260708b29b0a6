import gzip
import json
import shutil
import sqlite3

import msgspec
import pandas as pd
import pytest

from support import Repo, break_queries, facts, program, read_jsonl, serving, write_jsonl

DOCS, QUERIES = facts()
RECORDS = "metrics/monitor/production.jsonl"


def traffic(days, rows_a_day=100, broken_day=None):
    return [
        {
            "time": f"2026-03-{day:02}T{n // 3600:02}:{n // 60 % 60:02}:{n % 60:02}Z",
            "query": QUERIES[n % 100]["query"],
            "hits": [f"d{(n + (day == broken_day)) % 100}.md"],
            "answer": QUERIES[n % 100]["evidence"][0]["quote"],
        }
        for day in days
        for n in range(rows_a_day)
    ]


def feed(repo, rows, *options, expect=0):
    return repo.ragpin(
        "monitor", write_jsonl(repo / ".git/log.jsonl", rows), *options, expect=expect
    )


def test_the_sample_is_stable_across_overlaps_order_and_formats(repo):
    rows = traffic([1, 2], 1000)
    feed(repo, rows)
    whole = (repo / RECORDS).read_text()
    first, second = read_jsonl(repo / RECORDS)
    assert 120 < first["sample_size"] < 180
    assert (second["doc.recall@5"], second["answer.overlap"], second["answer.must_contain"]) == (
        1,
        1,
        1,
    )
    assert repo.git("status", "--porcelain", "-uall").split() == ["??", RECORDS]

    shutil.rmtree(repo / ".ragpin")
    feed(repo, rows[:100])  # as on a machine that has not seen the rest of that day
    assert (repo / RECORDS).read_text() == whole

    (repo / RECORDS).unlink()
    frame = pd.DataFrame(rows)
    frame[500:][::-1].to_csv(repo / ".git/a.csv.gz", sep=";")
    frame.assign(time=pd.to_datetime(frame.time).dt.tz_convert("Asia/Tokyo"))[:900].to_parquet(
        repo / ".git/b.parquet"
    )
    repo.ragpin("monitor", ".git/a.csv.gz")
    assert (repo / RECORDS).read_text() != whole
    repo.ragpin("monitor", ".git/b.parquet", ".git/a.csv.gz")
    assert (repo / RECORDS).read_text() == whole


def test_rows_count_apart_when_their_id_or_their_hits_differ(repo):
    row = {"date": "2026-03-01", "query": QUERIES[0]["query"], "hits": ["d0.md"]}
    rows = [row | {"id": 1}, row | {"id": 2}, row, row, row | {"hits": ["d1.md"]}]
    feed(repo, rows, "-S", "monitor.sample=1")
    (record,) = read_jsonl(repo / RECORDS)
    assert (record["sample_size"], record["doc.recall@5"]) == (4, 0.75)


def test_fields_are_configurable_and_bad_rows_are_counted_and_named(repo):
    good = {"at": 1772409599000, "request": {"text": "hello"}, "contexts": ["a"], "answer": "a b"}
    lines = [json.dumps(it) for it in (good, good | {"at": "02/03/2026"}, {"at": 1772409599})] + [
        "{"
    ]
    (repo / "log.jsonl.gz").write_bytes(gzip.compress("\n".join(lines).encode()))
    options = "-S", "monitor.time=at", "-S", "monitor.query=request.text", "-S", "monitor.sample=1"
    output = repo.ragpin("monitor", "log.jsonl.gz", *options).stdout
    assert "3 bad rows" in output
    assert all(f"log.jsonl.gz:{line}" in output for line in (2, 3, 4))
    assert read_jsonl(repo / RECORDS)[0]["date"] == "2026-03-01"
    assert "monitor.time" in repo.ragpin("monitor", "log.jsonl.gz", expect=2).stderr


def test_nothing_private_is_stored_or_sent_and_an_alert_gives_the_judges_reasons(repo):
    private = ["someone@example.com", "+1 415 555 0132", "4111 1111 1111 1111", "sk-" + "a1B" * 8]
    private += ["password is hunter2", "GB82WEST12345698765432", "token 0123456789abcdef"]
    sent = []

    def judge(method, path, body):
        sent.append(body["messages"][1]["content"])
        claim = {"reason": "Not in the contexts.", "supported": "wrong" not in sent[-1]}
        fields = dict.fromkeys(body["response_format"]["json_schema"]["schema"]["required"], claim)
        content = json.dumps(fields | {"relevance": {"reason": "Fine.", "score": 1}})
        return 200, {"choices": [{"message": {"content": content}, "finish_reason": "stop"}]}

    rows = traffic(range(1, 10), 10)
    for row in rows:
        said = " and ".join(private)
        answer = f"{'wrong' if '03-09' in row['time'] else 'right'} {said}"
        row |= {"query": f"I am {said}", "contexts": [said], "answer": answer}
    with serving(judge) as url:
        repo.set(judge={"kind": "llm", "model": "m", "base_url": url, "concurrency": 1})
        feed(repo, rows, "-S", "monitor.sample=1")
    report = repo.ragpin("drift", expect=1).stdout
    assert "I am [email] and [phone] and [card] and [key]" in report
    assert "Not in the contexts." in report
    stored = [path.read_bytes() for path in (repo / ".ragpin").rglob("*") if path.is_file()]
    assert not any(
        it.encode() in content for it in private for content in [*stored, "".join(sent).encode()]
    )


FAILED = {
    "left out": {},
    "null": {"hits": None, "contexts": None, "answer": None},
    "empty": {"hits": [], "contexts": [], "answer": ""},
    "blank": {"hits": "", "answer": ""},
}


def outage(rows, failed):
    return [{"time": row["time"], "query": row["query"], **failed} for row in rows]


@pytest.mark.parametrize("failed", FAILED.values(), ids=FAILED)
@pytest.mark.parametrize("lost", [14, 20])
def test_requests_without_hits_and_answer_count_as_failures(repo, failed, lost):
    feed(repo, traffic(range(1, 9), 20), "-S", "monitor.sample=1")
    day = traffic([9], 20)
    feed(repo, outage(day[:lost], failed) + day[lost:] + traffic([10], 4), "-S", "monitor.sample=1")
    record = read_jsonl(repo / RECORDS)[-2]
    for name in ("doc.recall@5", "doc.mrr@10", "answer.answered", "answer.must_contain"):
        assert record[name] == pytest.approx(1 - lost / 20)
    report = repo.ragpin("drift", expect=1).stdout
    assert "ALERT on 2026-03-09" in report
    assert "0.00 how long does" in report


@pytest.mark.parametrize(
    ("field", "measure", "other"),
    [("hits", "doc.recall@5", "answer.answered"), ("answer", "answer.answered", "doc.recall@5")],
)
def test_a_missing_field_is_a_failure_only_in_a_log_that_has_it(repo, field, measure, other):
    rows = traffic([1, 2], 10)
    for row in rows[:13]:
        del row[field]
    feed(repo, rows, "-S", "monitor.sample=1")
    never_logged, partly = read_jsonl(repo / RECORDS)
    assert measure not in never_logged
    assert (partly[measure], partly[other]) == (0.7, 1)


def test_a_store_of_the_first_version_is_redacted_and_its_failures_are_scored_anew(repo):
    day = traffic([1], 10)
    rows = outage(day[:7], {}) + day[7:]
    feed(repo, rows, "-S", "monitor.sample=1")
    store = sqlite3.connect(repo / ".ragpin/production.sqlite")
    with store:
        for key, packed in store.execute("SELECT key, row FROM sample").fetchall():
            old = msgspec.msgpack.decode(packed)[:7]
            old[2] = "my password is hunter2"
            store.execute(
                "UPDATE sample SET row = ? WHERE key = ?", [msgspec.msgpack.encode(old), key]
            )
        store.execute("PRAGMA user_version = 1")
    store.close()
    assert "7 joined" in feed(repo, rows, "-S", "monitor.sample=1").stdout
    assert read_jsonl(repo / RECORDS)[0]["doc.recall@5"] == 0.3
    assert b"hunter2" not in (repo / ".ragpin/production.sqlite").read_bytes()


def test_the_probe_records_the_day_and_leaves_the_gates_results(repo):
    break_queries(repo, range(10))
    repo.edit(
        "broken.py", "for name in sorted(names)]", "for name in sorted(names)] + ['newer.md']"
    )
    before = repo.files()
    for _ in range(2):
        assert "doc.recall@5 0.9000" in repo.ragpin("probe").stdout
    (record,) = read_jsonl(repo / "metrics/monitor/probe.jsonl")
    assert record["doc.mrr@10"] == 0.9
    assert before.items() <= repo.files().items()


def test_history_marks_migrations_and_baselines(repo):
    repo.set(context__chars=100, chunk__size=700)
    repo.ragpin("migrate")
    repo.ragpin("accept", "--reason", "Shorter prompts")
    repo.commit()
    repo.commit()
    first, second = json.loads(repo.ragpin("history", "--json").stdout)
    assert first["measures"]["context.recall"] == 1 > second["measures"]["context.recall"]
    assert second["baseline"] == "Shorter prompts"
    assert "migration 0002-chunk-size-700" in repo.ragpin("history").stdout


@pytest.mark.slow
def test_the_probes_workflow_is_valid(repo):
    (repo / ".github/workflows/probe.yml").write_text(repo.ragpin("probe", "--workflow").stdout)
    repo.run(program("actionlint"))


@pytest.mark.slow
def test_the_example_shows_an_alert_and_a_dashboard(tmp_path, page):
    repo = Repo(tmp_path)
    repo.ragpin("init", "--example")
    repo.commit()
    assert "ALERT" in repo.ragpin("monitor", "--example").stdout
    assert repo.git("status", "--porcelain") == ""
    page.goto((repo / ".ragpin/example/dashboard.html").as_uri())
    assert "ALERT" in page.inner_text("h1")
    assert page.locator("circle.bad").count() > 0
    assert page.locator("polygon.band").count() == page.locator("polyline.mean").count() - 1
    assert all(it in page.inner_text("main") for it in ("mobile", "The first baseline"))
