"""What a team's own code depends on, and when it is asked again."""

import json

import pytest

from support import Repo, facts, new_project, serving, write_files

QUERIES = 20
RETRIEVER = """
import json, pathlib

def find(query, k):
    with open(".git/calls", "a") as calls:
        calls.write(".")
    docs = sorted(pathlib.Path("data/corpus").iterdir())[: json.load(open(%r))["documents"]]
    return [path.name for path in docs if query.split()[3] in path.read_text()]
"""


@pytest.fixture(scope="module")
def _committed(tmp_path_factory):
    project = new_project(tmp_path_factory.mktemp("few"), *facts(QUERIES), "-S", "synth.kind=none")
    project.commit()
    return project.root


def use(repo, config="config.json", **settings):
    write_files(repo.root, {"search.py": RETRIEVER % config, config: '{"documents": 99}'})
    repo.set(retriever={"kind": "python", "target": "search:find", **settings})
    repo.dvc("repro")
    repo.ragpin("accept", "--reason", "Our own retriever")
    assert calls(repo) == QUERIES


def calls(repo):
    """Since it was last asked."""
    made = len((repo / ".git/calls").read_text())
    (repo / ".git/calls").write_text("")
    return made


@pytest.mark.parametrize("is_ignored", [False, True], ids=["in Git", "ignored, under code"])
def test_a_file_that_the_retriever_opens_is_edited(repo, is_ignored):
    write_files(repo.root, {".git/info/exclude": "/built"})
    config = "built/config.json" if is_ignored else "config.json"
    use(repo, config, **({"code": ["built"]} if is_ignored else {}))
    repo.edit(config, "99", "5")
    assert f"Your code may read {config}" in repo.ragpin("gate", expect=2).stdout
    repo.dvc("repro")
    repo.ragpin("gate", expect=1)


def test_what_the_retriever_cannot_read_makes_no_call(repo):
    use(repo, ignore=["notes/"])
    repo.commit()
    repo.dvc("repro")
    repo.set(index__k1=2.0, sync=False)
    repo.edit("evals/evalset.jsonl", "billing", "money")
    write_files(repo.root, {"notes/todo.md": "Later"})
    repo.dvc("repro")
    repo.ragpin("gate")
    assert calls(repo) == 0


def test_deleting_an_imported_helper_needs_no_repair(repo):
    write_files(repo.root, {"helper.py": ""})
    use(repo)
    repo.edit("search.py", "import json", "import helper, json")
    repo.stages()
    repo.commit()
    pipeline = (repo / "dvc.yaml").read_text()
    repo.edit("search.py", "helper, ", "")
    (repo / "helper.py").unlink()
    repo.dvc("repro")
    repo.ragpin("gate")
    assert (repo / "dvc.yaml").read_text() == pipeline


@pytest.mark.slow
def test_two_projects_in_one_repository_do_not_outdate_each_other(repo):
    use(repo)
    repo.ragpin("init", "second", "--corpus", "data/corpus", "--ci", "none")
    repo.dvc("repro", "score", "judge")
    second = Repo(repo / "second")
    second.set(index__k1=2.0)
    second.dvc("repro")
    repo.ragpin("gate")


@pytest.mark.slow
def test_experiments_see_an_edited_chunker(repo):
    write_files(repo.root, {"cut.py": "def cut(text):\n    return [text]\n"})
    repo.set(chunk={"kind": "python", "target": "cut:cut"})
    repo.ragpin("migrate")
    repo.commit()
    sizes = []
    for name, body in (("lines", "text.split('\\n\\n')"), ("words", "text.split()")):
        write_files(repo.root, {"cut.py": f"def cut(text):\n    return {body}\n"})
        repo.dvc("exp", "run", "--temp", "--name", name)
        (ref,) = (
            ref for ref in repo.git("for-each-ref", "--format=%(refname)").split() if name in ref
        )
        sizes.append(
            json.loads(repo.git("show", f"{ref}:metrics/retrieval.json"))["context"]["chars"]
        )
    assert repo.metrics()["context"]["chars"] > sizes[0] > sizes[1]


@pytest.mark.parametrize("version", [None, "2027.1"])
def test_a_service_is_asked_again_unless_its_version_stays(repo, version):
    asked = []
    with serving(lambda method, path, body: (200, asked.append(body) or ["d0.md"])) as url:
        repo.set(retriever={"kind": "http", "url": url, "version": version})
        repo.dvc("repro", "retrieve")
        repo.ragpin("add", "one more", "--doc", "d0.md")
        repo.dvc("repro", "retrieve")
        repo.dvc("repro", "retrieve")
        assert len(asked) == (QUERIES + 1 if version else 3 * QUERIES + 2)
        asked.clear()
        repo.set(retriever__version="2027.2")
        repo.stages("retrieve")
        assert len(asked) == QUERIES + 1


def test_a_failing_service_is_retried_and_an_interrupted_run_resumes(repo):
    statuses = iter([200] * 5 + [503] + [200] * 5 + [404])
    asked = []

    def service(method, path, body):
        asked.append(body["query"])
        return next(statuses, 200), ["d0.md"]

    with serving(service) as url:
        repo.set(retriever={"kind": "http", "url": url})
        assert "answered 404" in repo.stages(expect=2).stderr
        repo.stages()
    assert len(asked) == QUERIES + 2


@pytest.mark.parametrize(
    ("params", "grid", "reader"),
    [
        ({"retriever": {"kind": "python", "target": "a:b"}}, "index.k1=1,2", "'python'"),
        ({"retriever": {"kind": "python", "target": "a:b"}}, "chunk.size=100,200", "'python'"),
        ({"index__kind": "tfidf"}, "index.b=0.1,0.2", "'tfidf'"),
        ({}, "index.window=100,200", "'bm25'"),
        ({"chunk__kind": "document"}, "chunk.size=100,200", "'document'"),
    ],
)
def test_a_sweep_over_a_param_that_is_not_read_says_so(repo, params, grid, reader):
    repo.set(**params)
    assert (
        f"{reader} does not read {grid.partition('=')[0]}"
        in repo.ragpin("sweep", grid, expect=2).stderr
    )
