import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from support import CHECKOUT, free_port, program, write_files

pytestmark = pytest.mark.slow


@pytest.fixture
def postgres(monkeypatch):
    if folder := os.environ.get("RAGPIN_POSTGRES"):  # one that has pgvector
        monkeypatch.setenv("PATH", folder, prepend=os.pathsep)
    tools, port = Path(program("initdb")).parent, free_port()
    if not list(tools.resolve().parent.glob("lib/**/vector.*")):
        program("a PostgreSQL with pgvector")
    user = "nobody" if os.geteuid() == 0 else None  # PostgreSQL refuses to run as root
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)

        def run(tool, *arguments):
            command = [tools / tool, "--pgdata", f"{folder}/data", *arguments]
            subprocess.run(command, user=user, cwd=folder, check=True, stdout=subprocess.DEVNULL)

        run("initdb", "--username", "tests", "--auth", "trust", "--encoding", "UTF8")
        run("pg_ctl", "--wait", "--options", f"-h 127.0.0.1 -p {port} -k {folder}", "start")
        settings = {"HOST": "127.0.0.1", "PORT": str(port), "USER": "tests", "DATABASE": "postgres"}
        for name, value in settings.items():
            monkeypatch.setenv(f"PG{name}", value)
        yield
        run("pg_ctl", "--wait", "--mode", "immediate", "stop")


@pytest.mark.parametrize(
    ("name", "families"),
    [
        ("script", {"doc"}),
        ("langchain", {"doc", "context"}),
        ("pgvector", {"doc", "context", "chunk"}),
    ],
)
def test_the_example_is_sound_and_is_scored(repo, request, name, families):
    if name == "pgvector":
        request.getfixturevalue("postgres")
    shutil.copytree(CHECKOUT / "examples" / name, repo / name)
    repo.set(**YAML().load(repo / name / "retriever.yaml"), synth__kind="none")
    write_files(repo / "data/corpus", {"long.md": "Records are kept for long. " * 40})
    repo.dvc("repro")
    assert "It is deterministic" in repo.ragpin("doctor").stdout
    assert repo.metrics()["doc"]["recall@5"] > 0.8
    assert families == repo.metrics().keys() & {"doc", "context", "chunk"}
