"""Every `sh` block of the manual, page by page, in a committed copy of the example.

A line that ends in `# exit N` must exit with N. `console` blocks install and test: those are run
by test_install.py and by CI.
"""

import re
import shutil

import pytest

from support import CHECKOUT, Repo

pytestmark = pytest.mark.slow

PAGES = [CHECKOUT / "README.md", *sorted(CHECKOUT.glob("docs/*.md"))]


def commands(page):
    return "".join(re.findall(r"^```sh\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE))


@pytest.fixture(scope="module")
def example(tmp_path_factory):
    repo = Repo(tmp_path_factory.mktemp("example"))
    repo.ragpin("init", "--example")
    repo.commit()
    return repo.root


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
