"""The committed tree, as a newcomer gets it."""

import shutil
import sys

import pytest

from support import CHECKOUT, Repo

pytestmark = pytest.mark.slow


@pytest.fixture
def clone(tmp_path):
    Repo(tmp_path).git("clone", CHECKOUT, "clone")
    return Repo(tmp_path / "clone")


def test_make_repro_in_a_fresh_clone_changes_nothing(clone):
    assert "Running stage 'retrieve'" in clone.run("make", "repro").stdout
    assert clone.git("status", "--porcelain") == ""
    assert "Running stage" not in clone.run("make", "repro").stdout


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_example_from_an_install_outside_the_checkout(clone, tmp_path, source):
    outside, wanted = Repo(tmp_path), f"git+{clone.root.as_uri()}"
    if source == "wheel":
        clone.run(sys.executable, "-m", "build")  # by way of the source distribution
        (wanted,) = (clone / "dist").glob("*.whl")
    outside.run(sys.executable, "-m", "venv", "env")
    outside.run("env/bin/pip", "install", "--constraint", clone / "constraints.txt", wanted)
    outside.run("env", "PATH=/usr/bin:/bin", "env/bin/ragpin", "init", "demo", "--example")
    demo = Repo(tmp_path / "demo")
    assert demo.metrics() == clone.metrics()
    assert 0.55 <= demo.metrics()["context"]["recall"] <= 0.85
    # What the project pins must install where the source is out of reach.
    shutil.rmtree(clone.root)
    demo.run("../env/bin/pip", "uninstall", "--yes", "ragpin")
    demo.run("../env/bin/pip", "install", "--requirement", "requirements-ragpin.txt")
    demo.run("../env/bin/ragpin", "gate")
