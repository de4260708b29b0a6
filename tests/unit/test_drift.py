import json
from datetime import date, timedelta

import pytest

from benchmarks import drift_power, held_out_topics
from ragpin.monitor.logs import Tally, sample
from ragpin.monitor.settings import MonitorSettings

from support import CHECKOUT, Repo, write_files, write_jsonl


def records(values, **last):
    rows = [
        {"date": str(date(2026, 1, 1) + timedelta(day)), "sample_size": 200, "faithfulness": value}
        for day, value in enumerate(values)
    ]
    rows[-1] |= last
    return rows


def drift(tmp_path, rows, expect):
    write_jsonl(tmp_path / "days.jsonl", rows)
    return json.loads(Repo(tmp_path).ragpin("drift", "days.jsonl", "--json", expect=expect).stdout)


def test_a_flat_history_followed_by_a_collapse_alerts(tmp_path):
    (alert,) = drift(tmp_path, records([0.9] * 7 + [0.5])[::-1], 1)["alerts"]
    assert (alert["measure"], alert["kind"]) == ("faithfulness", "sudden drop")


@pytest.mark.parametrize(
    ("rows", "said"),
    [
        (records([0.9] * 20 + [0.1], sample_size=3), "too small"),
        (records([0.9] * 6 + [0.1]), "6 of the 7 days"),
        (records([0.9] * 20 + [0.1], judge="another"), "0 of the 7 days"),
        (records([0.9] * 20 + [0.1], date="2026-06-01"), "0 of the 7 days"),
    ],
)
def test_what_cannot_be_judged_is_said_and_does_not_alert(tmp_path, rows, said):
    assert said in drift(tmp_path, rows, 0)["series"][0]["notes"][0]


def ending_with(rows, *days):
    """The rows, followed by days that differ from a healthy one of 4 rows as given."""
    healthy = records([0.9] * (len(rows) + len(days)))[len(rows) :]
    return rows + [row | {"sample_size": 4} | day for row, day in zip(healthy, days, strict=True)]


COLLAPSE = records([0.9] * 20 + [0.3])


@pytest.mark.parametrize(
    "days",
    [
        [{}],
        [{}, {}],
        [{"judge": "another"}],
        [{"sample_size": 200, "sizes": {"faithfulness": 4}, "answered": 1}],
        [{"sample_size": 200, "faithfulness": None, "answered": 1}],
    ],
)
def test_days_that_cannot_be_judged_do_not_hide_an_alert(tmp_path, days):
    found = drift(tmp_path, ending_with(COLLAPSE, *days), 1)
    assert found["alerts"][0]["date"] == found["series"][0]["date"] == "2026-01-21"


@pytest.mark.parametrize("day", [{"sample_size": 200}, {"reset": "A new normal"}])
def test_a_healthy_day_or_a_reset_ends_an_alert(tmp_path, day):
    assert drift(tmp_path, ending_with(COLLAPSE, day, {}), 0)["alerts"] == []


@pytest.mark.parametrize(
    "days", [[{}] * 3, [{"sample_size": 200, "faithfulness": None}] * 3, [{"date": "2026-01-23"}]]
)
def test_three_days_that_cannot_be_judged_are_an_error(tmp_path, days):
    found = drift(tmp_path, ending_with(records([0.9] * 20), *days), 2)
    assert found["series"][0]["stalled_since"] == "2026-01-20"
    assert "since 2026-01-20" in Repo(tmp_path).ragpin("drift", "days.jsonl", expect=2).stdout


@pytest.mark.parametrize(
    "rows",
    [
        ending_with(records([0.9] * 20), {}, {}),
        ending_with(records([0.9] * 3), {}, {}, {}),
        ending_with(records([0.9] * 20), {"reset": "Less traffic"}, {}, {}),
        ending_with(records([0.9] * 20), *[{"sample_size": 200, "judge": "another"}] * 3),
    ],
    ids=["a weekend", "never judged", "a reset", "a new judge"],
)
def test_a_short_lull_or_a_young_series_is_no_error(tmp_path, rows):
    assert drift(tmp_path, rows, 0)["alerts"] == []


def test_neither_less_traffic_nor_an_unjudged_day_hides_a_collapse(tmp_path):
    rows = [row | {"judge": "a"} for row in records([0.9] * 40 + [0.2])]
    for row in rows[:30]:
        row["sample_size"] = 10_000
    rows[39] = {"date": rows[39]["date"], "sample_size": 3, "doc.mrr@10": 1}
    assert drift(tmp_path, rows, 1)["alerts"][0]["measure"] == "faithfulness"


def test_a_reset_with_a_reason_ends_a_slow_decay(tmp_path):
    rows = records([0.9] * 20 + [0.9 - 0.002 * day for day in range(60)])
    assert [alert["kind"] for alert in drift(tmp_path, rows, 1)["alerts"]] == ["slow decay"]
    here = Repo(tmp_path)
    here.ragpin("drift", "days.jsonl", "--reset", expect=2)
    here.ragpin("drift", "days.jsonl", "--reset", "--reason", "A harder mix of questions")
    here.ragpin("drift", "days.jsonl")
    assert "A harder mix" in (tmp_path / "days.jsonl").read_text().splitlines()[-1]


def test_a_spreadsheet_of_days(tmp_path):
    lines = [f"{day}.03.2026;1.200;{'0,9' if day < 9 else '0,5'}\n" for day in range(1, 10)]
    write_files(tmp_path, {"a.csv": "Quality\n\nDate;Sample Size;recall\n" + "".join(lines)})
    assert "ALERT on 2026-03-09" in Repo(tmp_path).ragpin("drift", "a.csv", expect=1).stdout


@pytest.mark.parametrize(
    "last", [{"date": "2026-01-01"}, {"date": "01/02/2026"}, {"faithfulness": "nan"}]
)
def test_a_bad_record_is_named(tmp_path, last):
    write_jsonl(tmp_path / "days.jsonl", records([0.9] * 3, **last))
    assert "days.jsonl:3" in Repo(tmp_path).ragpin("drift", "days.jsonl", expect=2).stderr


def test_a_logs_fields_are_found_by_any_spelling_and_one_may_serve_twice(tmp_path):
    found = [{"id": "a.md", "text": "Ninety days."}]
    row = {"Created At": "2026-01-01", "request": {"text": "how long"}, "HITS": found, "": "x"}
    write_jsonl(tmp_path / "log.jsonl", [row])
    settings = MonitorSettings(sample=1, query="request.text", contexts="hits")
    (event,) = sample(tmp_path / "log.jsonl", settings, Tally())
    assert event[1:] == (date(2026, 1, 1), "how long", ["Ninety days."], found, None)


@pytest.mark.slow
def test_in_simulation():
    found = drift_power.measure()
    assert found["decay, reported on day 30"] >= 0.95 > found["decay, by the z-score alone"]
    assert found["stable 60 days, any cumulative alarm"] <= 0.02
    assert found["drop of 0.05, first day"] >= 0.95
    assert found["rise of 0.05, first day"] == 0


@pytest.mark.slow
def test_a_held_out_topic_is_the_top_uncovered_cluster():
    example = CHECKOUT / "data/corpus", CHECKOUT / "evals/evalset.jsonl"
    assert all(held_out_topics.found(*example, other_questions=False).values())
