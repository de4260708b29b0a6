"""Real repositories to test in, and small inputs with known answers."""

import contextlib
import json
import os
import random
import shutil
import socket
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from click.testing import CliRunner
from ruamel.yaml import YAML

from ragpin.cli import main
from ragpin.errors import UserError
from ragpin.pipeline import dvc_yaml
from ragpin.project.layout import Project

CHECKOUT = Path(__file__).parents[1]
STAGES = "code snapshot chunk index synth labels retrieve score answer judge".split()  # noqa: SIM905
TREC_NAMES = {
    "map": "map",
    "mrr": "recip_rank",
    "ndcg": "ndcg",
    "ndcg@10": "ndcg_cut_10",
    "map@10": "map_cut_10",
    "precision@5": "P_5",
    "recall@10": "recall_10",
    "success@1": "success_1",
}


def read_jsonl(path):
    return [json.loads(line) for line in path.read_text("utf-8-sig").split("\n") if line.strip()]


def write_jsonl(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows), "utf-8")
    return path


def write_files(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return folder


def made_up_word(chance):
    return "".join(chance.choice("bdfgklmnprtvz") + chance.choice("aiou") for _ in range(4))


def facts(count=100):
    """Documents, and queries that BM25 answers perfectly. The first 20 have the tag `billing`."""
    chance = random.Random(0)
    docs, queries = {}, []
    for number in range(count):
        name = made_up_word(chance)
        filler = [" ".join(made_up_word(chance) for _ in range(9)).capitalize() for _ in range(2)]
        fact = f"The {name} archive keeps records for {number + 10} days."
        docs[f"d{number}.md"] = f"# Page {number}\n\n{filler[0]}.\n\n{fact}\n\n{filler[1]}.\n"
        queries.append(
            {
                "id": f"q{number}",
                "query": f"how long does {name} keep records",
                "evidence": [{"doc_id": f"d{number}.md", "quote": fact}],
                "answer_must_contain": [f"{number + 10} days"],
                "tags": ["billing" if number < 20 else "general"],
            }
        )
    return docs, queries


class Repo:
    def __init__(self, root):
        self.root = root

    def __truediv__(self, name):
        return self.root / name

    def ragpin(self, *arguments, expect=0, **options):
        with contextlib.chdir(self.root):
            result = CliRunner().invoke(main, [str(it) for it in arguments], **options)
        assert "Traceback (most recent call last):\n" not in result.stderr.split("  stderr:")[0]
        assert expect is None or result.exit_code == expect, result.output
        return result

    def run(self, *command, expect=0):
        done = subprocess.run(command, cwd=self.root, capture_output=True, text=True, input="")
        assert expect is None or done.returncode == expect, done.stdout + done.stderr
        return done

    def git(self, *arguments, expect=0):
        return self.run("git", *arguments, expect=expect).stdout

    def dvc(self, *arguments, expect=0):
        done = self.run("dvc", *arguments, expect=expect)
        return done.stdout + done.stderr

    def commit(self):
        self.git("add", "--all")
        self.git("commit", "--allow-empty", "--message", "Change")

    def stages(self, until=None, expect=0):
        """Run the stages without DVC, for tests that are not about DVC; stop at a failure."""
        for name in STAGES:
            result = self.ragpin("stage", name, expect=None)
            if result.exit_code or name == until:
                break
        assert result.exit_code == expect, result.output
        return result

    def set(self, sync=True, **params):
        """`chunk__size=400` sets chunk.size; a dict is merged into its section."""
        yaml = YAML()
        values = yaml.load(self / "params.yaml")
        for key, value in params.items():
            section, _, name = key.partition("__")
            values.setdefault(section, {}).update({name: value} if name else value)
        yaml.dump(values, self / "params.yaml")
        if sync:
            with contextlib.suppress(UserError):  # a test of bad params looks at a later message
                (self / "dvc.yaml").write_text(dvc_yaml.synced(Project(self.root)))

    def edit(self, name, old, new):
        text = (self / name).read_text("utf-8")
        assert old in text
        (self / name).write_text(text.replace(old, new), "utf-8")

    def metrics(self, name="retrieval"):
        return json.loads((self / f"metrics/{name}.json").read_text())

    @property
    def evalset(self):
        return read_jsonl(self / "evals/evalset.jsonl")

    @evalset.setter
    def evalset(self, rows):
        write_jsonl(self / "evals/evalset.jsonl", rows)

    def row(self, text):
        """The row of the eval set with this ID or question."""
        (found,) = (row for row in self.evalset if text in (row["id"], row["query"]))
        return found

    def generated(self):
        return read_jsonl(self / "data/build/generated.jsonl")[1:]

    def files(self):
        """The content of everything that Git tracks or would track."""
        names = self.git("ls-files", "-zco", "--exclude-standard").split("\0")
        return {name: (self / name).read_bytes() for name in names if (self / name).is_file()}


def new_project(folder, docs, queries, *options):
    write_files(folder / "docs", docs)
    write_jsonl(folder / "labels.jsonl", queries)
    arguments = "project", "--corpus", "docs", "--evalset", "labels.jsonl", *options
    Repo(folder).ragpin("init", *arguments)
    return Repo(folder / "project")


BROKEN = """
import pathlib
DOCS = {path.name: path.read_text() for path in pathlib.Path("data/corpus").iterdir()}
BROKEN = %r

def find(query, k):
    words = {word for word in query.lower().strip("?").split() if len(word) == 8}
    names = [name for name, text in DOCS.items() if any(it in text.lower() for it in words)] or DOCS
    if query.startswith("how long"):
        names = [name for name in names if name not in BROKEN]
    return [{"doc_id": name, "text": DOCS[name].strip()} for name in sorted(names)]
"""


def break_queries(repo, numbers):
    """Switch to a retriever that answers the queries of `facts()`, except these."""
    write_files(repo.root, {"broken.py": BROKEN % [f"d{number}.md" for number in numbers]})
    repo.set(retriever={"kind": "python", "target": "broken:find"})


def skip_or_fail(reason):
    """In CI, a test that cannot run is a failure."""
    (pytest.fail if os.environ.get("RAGPIN_NO_SKIPS") else pytest.skip)(reason)


def program(name):
    """A program that only some tests need."""
    return shutil.which(name) or skip_or_fail(f"{name} is not on PATH")


@contextlib.contextmanager
def serving(respond):
    """A scripted server on loopback. `respond(method, path, body)` gives status, JSON, headers."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            content = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            respond.headers = self.headers
            status, reply, *headers = respond(
                self.command, self.path, json.loads(content or "null")
            )
            reply = reply if isinstance(reply, bytes) else json.dumps(reply).encode()
            with contextlib.suppress(ConnectionError):
                self.send_response(status)
                for header in [
                    ("Content-Type", "application/json"),
                    ("Content-Length", len(reply)),
                    *headers,
                ]:
                    self.send_header(*header)
                self.end_headers()
                self.wfile.write(reply)

        do_POST = do_PATCH = do_GET

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Forge:
    """A repository whose pull requests are judged as a forge has them judged."""

    def __init__(self, repo):
        self.repo = repo
        self.runs = 0

    @contextlib.contextmanager
    def branch(self, name, start="main"):
        """Commit on a new branch what the block changes."""
        self.repo.git("checkout", "-B", name, start)
        yield self.repo
        self.repo.commit()
        self.repo.git("checkout", "main")

    def checkout(self, name):
        """Return a fresh clone, at depth 1, of the merge of a branch into main."""
        repo, self.runs = self.repo, self.runs + 1
        repo.git("checkout", "-B", "merge", "main")
        repo.git("merge", "--no-ff", "--no-edit", name)
        clone = Repo(repo.root.with_name(f"runner-{self.runs}"))
        repo.git("clone", "--depth", "1", repo.root.as_uri(), clone.root)
        repo.git("checkout", "main")
        clone.git("checkout", "--detach")
        clone.git("fetch", "--depth", "1", "origin", "+refs/heads/main:refs/remotes/origin/main")
        return clone

    def ci(self, name, expect):
        """Return the JSON report of `ragpin ci`, with what it printed under `output`."""
        clone = self.checkout(name)
        output = clone.ragpin("ci", "origin/main", expect=expect).stdout
        assert clone.git("status", "--porcelain") == ""
        return json.loads((clone / "data/build/report/report.json").read_text()) | {
            "output": output
        }

    def merge(self, name):
        self.repo.git("merge", "--no-ff", "--no-edit", name)

    def pin(self):
        """Bring main's record and baseline up to date."""
        self.repo.stages()
        self.repo.ragpin("accept", "--reason", "A new start")
        self.repo.commit()
