"""Text from the corpus and the queries stays text in every form of the report."""

import json
import re

import pytest
from markdown_it import MarkdownIt

from ragpin.report.forms import FORMS
from ragpin.report.gate import GateReport

from support import break_queries, facts, new_project

NASTY = (
    "a|b @team #12 <img src=x onerror=alert(1)> </details> \x1b[2J [x](http://example.com) `c` *d*"
)


@pytest.fixture(scope="module")
def repo(tmp_path_factory):
    docs, queries = facts(30)
    docs["d0.md"] = docs["d0.md"].replace(" days.", f" days SECRET {NASTY}.")
    queries[0]["evidence"][0]["quote"] = f"10 days SECRET {NASTY}"
    queries[0] |= {
        "query": queries[0]["query"] + " " + NASTY.replace("a|b", "x|y"),
        "tags": ["<b>'"],
    }
    repo = new_project(tmp_path_factory.mktemp("report"), docs, queries)
    repo.commit()
    break_queries(repo, [0, 1])
    repo.set(context__chars=120)
    repo.stages()
    return repo


def report(repo, form, *options):
    return repo.ragpin("gate", "--format", form, *options, expect=1, color=True).stdout


@pytest.mark.parametrize("form", FORMS)
def test_no_form_steers_a_terminal_and_no_text_leaves_the_corpus_out(repo, form):
    assert "SECRET" in report(repo, form)
    assert "\x1b[2J" not in report(repo, form)
    bare = report(repo, form, "--no-text")
    assert "SECRET" not in bare
    assert "keeps records" not in bare


def test_markdown(repo):
    html = MarkdownIt("gfm-like", {"linkify": False}).render(report(repo, "markdown"))
    assert html.startswith("<h1>FAIL")
    assert "a|b @\u2060team #\u206012 &lt;img" in html
    assert not re.search("<(img|a|code|em|/details)[ >]", html)


def test_markdown_fits_a_comment():
    huge = GateReport(verdict="pass", exit_code=0, changed=["&" * 500] * 500)
    assert 60_000 < len(FORMS["markdown"](huge).encode()) < 65_400


def test_json(repo):
    found = json.loads(report(repo, "json"))
    (evidence,) = next(it for it in found["queries"] if it["id"] == "q0")["evidence"]
    assert (evidence["rank_before"], evidence["rank"]) == (1, None)
    assert evidence["cause"] == "document not retrieved"
    assert found["power"]["queries_needed"] > 30


@pytest.mark.slow
def test_html_in_a_browser(repo, page, tmp_path):
    (tmp_path / "report.html").write_text(report(repo, "html"), "utf-8")
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.goto((tmp_path / "report.html").as_uri())
    assert page.inner_text("h1").startswith("FAIL")
    assert page.locator("img, a, main > details").count() == 0
    assert page.locator(".track .dot").count() >= 3
    assert page.locator(".hit mark").count() > 0
    page.select_option("#cause", "document not retrieved")
    assert page.locator("details:visible").count() == 2
    page.select_option("#tag", "<b>'")
    assert "<img src=x" in page.inner_text("details:visible summary")
    page.fill("#words", "no such words")
    assert page.inner_text("#shown") == "0 shown"
    assert len(requests) == 1
