"""The files of a team's own that a stage depends on."""

import pytest

from ragpin.project.dependencies import declare, own_files
from ragpin.project.layout import Project

from support import Repo, write_files

USES_U = "def f():\n    import app.u"


@pytest.mark.parametrize(
    ("settings", "files"),
    [
        (
            {"kind": "python", "target": "main:f"},
            {
                "main.py": "import json, a.b.c\ndef later():\n    from loose import part as it",
                "a/__init__.py": "",
                "a/b/__init__.py": "from . import sister",
                "a/b/sister.py": "from ..aunt import *\nimport main",
                "a/b/c.py": "this is no Python",
                "a/aunt.py": "",
                "loose/part.py": "",
            },
        ),
        (
            {"kind": "python", "target": "app.s:f", "code": "app/s.py"},
            {"app/s.py": "", "app/__init__.py": "import u", "u.py": ""},
        ),
        (
            {"kind": "python", "target": "app.s:f", "code": "../src/app/s.py"},
            {"../src/app/s.py": USES_U, "../src/app/u.py": ""},
        ),
        ({"kind": "command", "cmd": "python s.py -m small"}, {"s.py": USES_U, "app/u.py": ""}),
        (
            {"kind": "command", "cmd": "python s/a.py"},
            {"s/a.py": "import u", "s/__init__.py": "", "s/u.py": ""},
        ),
        (
            {"kind": "http", "url": "http://127.0.0.1:1", "code": "service/main.py"},
            {"service/main.py": "import u, local", "service/u.py": ""},
        ),
    ],
)
def test_imports_are_followed_in_every_layout(tmp_path, settings, files):
    Repo(tmp_path).git("init")
    others = {"unused.py": "", "local.py": "", ".gitignore": "local.py"}
    repo = Repo(
        write_files(tmp_path / "evaluation", others | {"params.yaml": "code: x\nanswer: {}"})
    )
    write_files(repo.root, files)
    repo.set(answer=settings)
    assert sorted(own_files(Project(repo.root), "answer")) == sorted(files)


def test_a_conflict_in_the_added_lines_is_resolved_and_any_other_is_refused(repo):
    write_files(repo.root, {"cut.py": ""})
    repo.set(chunk={"kind": "python", "target": "cut:f"})
    declare(Project(repo.root), "chunk")
    clean = (repo / "dvc.yaml").read_text()
    (line,) = (it for it in clean.splitlines(keepends=True) if "cut.py" in it)
    repo.edit("dvc.yaml", line, f"<<<<<<< a\n{line.replace('cut', 'old')}=======\n>>>>>>> b\n")
    declare(Project(repo.root), "chunk")
    assert (repo / "dvc.yaml").read_text() == clean
    repo.edit("dvc.yaml", line, "<<<<<<< a\n      - mine\n=======\n>>>>>>> b\n")
    assert "merge conflict" in repo.ragpin("stage", "chunk", expect=2).stderr
