"""Every `sh` block of the manual, page by page, in a committed copy of the example.

A line that ends in `# exit N` must exit with N. `console` blocks install and test: those are run
by test_install.py and by CI.
"""

import json
import re
import shutil

import pytest

from support import CHECKOUT, Repo, serving

pytestmark = pytest.mark.slow

PAGES = [CHECKOUT / "README.md", *sorted(CHECKOUT.glob("docs/*.md"))]


def commands(page):
    return "".join(re.findall(r"^```sh\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE))


@pytest.mark.parametrize("page", list(filter(commands, PAGES)), ids=lambda page: page.name)
def test_the_commands_run(page, example, tmp_path):
    if "ragpin init demo" not in commands(page):
        shutil.copytree(example, tmp_path, dirs_exist_ok=True)
    script = re.sub(r"(?m)^(.*?) +# exit (\d)$", r"s=0; \1 || s=$?; test $s = \2", commands(page))
    Repo(tmp_path).run("bash", "-euxo", "pipefail", "-c", script)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for link in re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text()):
        assert (page.parent / link).exists()


@pytest.mark.parametrize("part", ["stage", "measure"])
def test_the_walk_throughs_for_developers(part, repo, tmp_path, monkeypatch):
    page, source = (CHECKOUT / "docs/development.md").read_text(), Repo(tmp_path / "src/ragpin")
    shutil.copytree(CHECKOUT / "src/ragpin", source.root)
    monkeypatch.setenv("PYTHONPATH", str(source.root.parent))
    if part == "stage":
        module, row = re.findall(r"^```python\n(.*?)^```", page, re.DOTALL | re.MULTILINE)
        (source / "pipeline/stages/lengths.py").write_text(module)
        source.edit("pipeline/table.py", "\nRESULTS", "from .stages import lengths\nRESULTS")
        source.edit("pipeline/table.py", "    ]\n    return {", f"{row}]\n    return {{")
        repo.run("ragpin", "sync")
        repo.dvc("repro")
        assert repo.metrics("lengths")["d0.md"] == len((repo / "data/corpus/d0.md").read_text())
        return
    question, rubric = re.findall(r'`("clarity": .*?)`', page)
    source.edit("measures/names.py", "JUDGED = {", f"JUDGED = {{{question},")
    source.edit("answers/judges.py", "RUBRICS = {", f"RUBRICS = {{{rubric},")

    def judge(method, path, body):
        fields = body["response_format"]["json_schema"]["schema"]["properties"]
        reply = {
            name: {"reason": "", **({"supported": True} if "claim" in name else {"score": 0.5})}
            for name in fields
        }
        return 200, {"choices": [{"message": {"content": json.dumps(reply)}}]}

    with serving(judge) as url:
        repo.set(judge={"kind": "llm", "model": "m", "base_url": url})
        repo.dvc("repro")
    assert repo.metrics("answers")["answer"]["clarity"] == 0.5
