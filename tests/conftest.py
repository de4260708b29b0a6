import os
import shutil
import sysconfig
from pathlib import Path

import pytest

from support import Forge, Repo, facts, new_project, program, skip_or_fail


@pytest.fixture(scope="session", autouse=True)
def _environment(tmp_path_factory):
    """Git and DVC as on a machine where nobody has configured them."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PATH", sysconfig.get_path("scripts"), prepend=os.pathsep)
        patch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
        patch.setenv("DVC_SITE_CACHE_DIR", str(tmp_path_factory.mktemp("dvc")))
        for role in ("AUTHOR", "COMMITTER"):
            patch.setenv(f"GIT_{role}_NAME", "Tests")
            patch.setenv(f"GIT_{role}_EMAIL", "tests@example.com")
        for name in ("GITHUB_STEP_SUMMARY", "GITHUB_ACTIONS", "RAGPIN_SCHEDULER"):
            patch.delenv(name, raising=False)
        patch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)  # or each stage compiles ragpin
        yield


@pytest.fixture(scope="session")
def _committed(_environment, tmp_path_factory):
    project = new_project(tmp_path_factory.mktemp("facts"), *facts())
    project.commit()
    return project.root


@pytest.fixture(scope="session")
def example(_environment, tmp_path_factory):
    """The folder of the bundled example, committed on main. Tests work on a copy."""
    project = Repo(tmp_path_factory.mktemp("example"))
    project.ragpin("init", "--example")
    project.commit()
    return project.root


@pytest.fixture
def repo(_committed, tmp_path):
    """A project over `facts()`, committed on main, with a branch checked out."""
    project = Repo(shutil.copytree(_committed, tmp_path / "project"))
    project.git("checkout", "-b", "change")
    return project


@pytest.fixture
def forge(repo):
    repo.git("checkout", "main")
    return Forge(repo)


@pytest.fixture(scope="session")
def datasets():
    if not (folder := os.environ.get("RAGPIN_DATASETS")):
        skip_or_fail("RAGPIN_DATASETS does not name the folder of public data sets")
    return Path(folder).resolve()


@pytest.fixture
def page():
    """A page in real headless Chromium. A script error or a dialog fails the test."""
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program("chromium"))
        page, problems = browser.new_page(), []
        page.set_default_timeout(30_000)
        page.on("pageerror", lambda error: problems.append(error))
        page.on("dialog", lambda dialog: (problems.append(dialog.message), dialog.dismiss()))
        yield page
        browser.close()
    assert problems == []
