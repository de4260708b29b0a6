from ragpin.external.imports import imported_files

from support import write_files


def test_imports_are_followed_in_every_form(tmp_path):
    used = {
        "main.py": "import json, a.b.c\ndef later():\n    from loose import part as it",
        "a/__init__.py": "",
        "a/b/__init__.py": "from . import sister",
        "a/b/sister.py": "from ..aunt import *\nimport main",
        "a/b/c.py": "this is no Python",
        "a/aunt.py": "",
        "loose/part.py": "",
    }
    write_files(tmp_path, used | {"a/b/unused.py": "", "sister.py": "", "loose/other.py": ""})
    assert imported_files([tmp_path / "main.py"], [tmp_path]) == {tmp_path / it for it in used}
