import gzip
import json
import random
import subprocess
import sys

import pandas as pd
import pyarrow as pa
import pytest
import pytrec_eval

import ragpin
from ragpin.corpus.chunks import ChunkMap, chunk_corpus
from ragpin.corpus.settings import ChunkSettings
from ragpin.report import exports
from ragpin.retrieval.hits import HitPlacer
from ragpin.retrieval.own import search_file

from support import TREC_NAMES, Repo, write_files, write_jsonl

QRELS = "1 0 a 2\n1 0 b 0\n1 0 c 1\n2 0 a 1\n3 0 z 1\n"
RUN = "1 Q0 b 1 3.5 t\n1 Q0 a 2 3.5 t\n1 Q0 c 3 1 t\n2 Q0 a 1 -1 t\n9 Q0 a 1 1 t\n"
MRR = (0.5 + 1 + 0) / 3


@pytest.mark.parametrize("seed", range(10))
def test_tied_and_shuffled_runs_equal_pytrec_eval(seed):
    chance, docs = random.Random(seed), [f"d{n}" for n in range(30)]
    qrels = {f"q{n}": {it: chance.randint(0, 3) for it in chance.sample(docs, 8)} for n in range(9)}
    run = {
        name: {
            it: chance.choice([-1.5, 0.0, -0.0, 2.0, chance.random()])
            for it in chance.sample(docs, 20)
        }
        for name in qrels
    }
    rows = [
        {"query_id": q, "doc_id": d, "score": s} for q, hits in run.items() for d, s in hits.items()
    ]
    chance.shuffle(rows)
    level = 1 + seed % 2
    expected = pytrec_eval.RelevanceEvaluator(qrels, set(TREC_NAMES.values()), level).evaluate(run)
    for source in (run, pd.DataFrame(rows), pa.Table.from_pylist(rows)):
        found = ragpin.evaluate(qrels, source, TREC_NAMES, level=level).per_query
        for ours, theirs in TREC_NAMES.items():
            assert found[ours].to_dict() == pytest.approx(
                {q: it[theirs] for q, it in expected.items()}, abs=1e-9
            )


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("run", RUN),
        ("run.gz", gzip.compress(RUN.encode())),
        (
            "run.txt",
            "\ufeff# a comment of six 1 words\n"
            + RUN.replace(" ", " \t ").replace("\n", " junk\r\n\r\n"),
        ),
        ("run.txt", RUN + "1 Q0 b 9 3.5 t\n"),
        ("run.jsonl", '{"id": 1, "hits": ["b", {"doc_id": "a"}]}\n{"id": 2, "hits": ["a"]}'),
        ("run.csv", "Query ID;Doc ID;Score\n1;a;3\n1;b;3\n2;a;1\n"),
    ],
)
def test_run_files(tmp_path, name, content):
    write_files(tmp_path, {"qrels": QRELS, name: content})
    found = json.loads(
        Repo(tmp_path).ragpin("eval", "qrels", name, "-m", "mrr@10", "--json").stdout
    )
    assert (found["measures"], found["queries"], found["missing"]) == ({"mrr@10": MRR}, 3, 1)


@pytest.mark.parametrize(
    ("qrels", "run", "expected"),
    [
        (RUN, QRELS, "qrels:1"),
        (QRELS, RUN + "2 Q0 b 2 high t\n", "run:6"),
        (QRELS, "1 Q0 my doc 1 9 t\n", "run:1"),
        (QRELS, "1 Q0 my doc 1 9\n", "run:1"),
        (QRELS, "1 Q0 part 2 1 9 t\n", "run:1"),
        (QRELS, RUN + "2 Q0 b 2 nan t\n", "not a number"),
        (QRELS, "q1 Q0 a 1 1 t\n", "no query ID in common"),
        ("", RUN, "holds no labels"),
    ],
)
def test_bad_files(tmp_path, qrels, run, expected):
    write_files(tmp_path, {"qrels": qrels, "run": run})
    assert expected in Repo(tmp_path).ragpin("eval", "qrels", "run", expect=2).stderr


def test_floors_comparison_and_an_eval_set_as_labels(tmp_path):
    labels = '{"id": 1, "query": "?", "expected_doc_ids": ["a"]}\n'
    labels += '{"id": 2, "query": "?", "evidence": [{"doc_id": "a", "quote": "x"}]}'
    here = Repo(write_files(tmp_path, {"labels.jsonl": labels, "run": RUN, "empty": ""}))
    here.ragpin("eval", "labels.jsonl", "run", "--min", "mrr=0.75")
    assert (
        "under 0.8"
        in here.ragpin("eval", "labels.jsonl", "run", "--min", "mrr=0.8", expect=1).stdout
    )
    (change,) = json.loads(
        here.ragpin("eval", "labels.jsonl", "run", "empty", "-m", "mrr", "--json").stdout
    )["comparison"]
    assert (change["before"], change["after"], change["relative"]) == (0.75, 0, -1)
    with pytest.raises(AssertionError, match=r"mrr is 0\.75"):
        ragpin.evaluate(tmp_path / "labels.jsonl", tmp_path / "run", ["mrr"]).require({"mrr": 0.8})


def test_it_imports_no_dvc(tmp_path):
    write_files(tmp_path, {"qrels": QRELS, "run": RUN})
    command = [sys.executable, "-X", "importtime", "-m", "ragpin", "eval", "qrels", "run"]
    imports = subprocess.run(
        command, cwd=tmp_path, capture_output=True, text=True, check=True
    ).stderr
    assert "pyarrow" in imports
    assert "dvc" not in imports


def test_exported_ids_match_their_originals(tmp_path):
    hits = {"q 1": ["x", "my doc.md"], "#2": ["x", "a\u00a0b"], "3": ["x", "a%20b"]}
    grades = {name: {docs[1]: 1} for name, docs in hits.items()}
    write_files(tmp_path, {"run": exports.run(hits), "qrels": exports.qrels(grades)})
    for labels in (grades, tmp_path / "qrels"):
        for run in (hits, tmp_path / "run"):
            assert ragpin.evaluate(labels, run, "mrr").means == {"mrr": 0.5}
    assert ragpin.evaluate(grades, tmp_path / "run").query_ids == list(hits)
    corpus = {doc_id: "text" for docs in hits.values() for doc_id in docs}
    placer = HitPlacer(corpus, ChunkMap(chunk_corpus(corpus, ChunkSettings())))
    run = search_file(tmp_path / "run", 5, placer, dict.fromkeys(hits, "?"))
    assert run["doc_id"].to_pylist() == [doc_id for docs in hits.values() for doc_id in docs]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", "query_id,doc_id,relevant\n1,a,no\n1,7 ,yes\n"),
        ("a.jsonl", '{"qid": 1, "doc_id": 7.0}\n{"qid": "1", "doc_id": "a", "grade": 0}'),
        ("a.jsonl", '{"qid":1, "docno":7, "rel":true}\n{"qid":1, "docno":"a", "rel":false}'),
    ],
)
def test_label_rows(tmp_path, name, content):
    labels = write_files(tmp_path, {name: content}) / name
    assert ragpin.evaluate(labels, {1: ["a", "7"]}, "mrr").means == {"mrr": 0.5}


@pytest.mark.parametrize("doc_id", [None, ["7", "9"], 7.5, ""])
def test_what_is_no_id_is_refused(tmp_path, doc_id):
    row = {"query_id": 1, "doc_id": doc_id}
    for labels, place in (
        (write_files(tmp_path, {"a.jsonl": json.dumps(row)}) / "a.jsonl", r"a\.jsonl:1"),
        (pd.DataFrame([row]), "row 1"),
    ):
        with pytest.raises(ragpin.UserError, match=f"{place}: doc_id is"):
            ragpin.evaluate(labels, {1: ["7"]})


def test_a_frame_with_mixed_ids():
    frame = pd.DataFrame({"query_id": [1, "b"], "doc_id": [7.0, 8.0], "own": [1, "x"]})
    assert ragpin.evaluate(frame, frame, "mrr").means == {"mrr": 1}
    assert ragpin.evaluate(frame, {"1": ["7"]}, "mrr").means == {"mrr": 0.5}


def test_a_blank_doc_id_does_not_take_the_row_number(tmp_path):
    write_files(tmp_path, {"run.csv": "id,query_id,doc_id\n1,1,a\n2,1,\n"})
    with pytest.raises(ragpin.UserError, match=r"run\.csv:3: doc_id"):
        ragpin.evaluate({1: ["a"]}, tmp_path / "run.csv")


def test_an_exported_sheet_with_an_unanswerable_query_serves_as_labels(tmp_path):
    write_files(tmp_path, {"a.csv": "id,query,doc_id,unanswerable\n1,x,a,\n2,y,,true\n"})
    assert ragpin.evaluate(tmp_path / "a.csv", {"1": ["a"]}, "mrr").means == {"mrr": 1}
    write_files(tmp_path, {"a.csv": "id,doc_id,unanswerable\n2,,true\n\n1,,\n"})
    with pytest.raises(ragpin.UserError, match=r"a\.csv:4: doc_id"):
        ragpin.evaluate(tmp_path / "a.csv", {"1": ["a"]})


@pytest.mark.parametrize("column", ["score", "rank"])
@pytest.mark.parametrize("query_id", ["1", "2"])
def test_a_blank_score_or_rank_is_named(tmp_path, column, query_id):
    write_files(tmp_path, {"run.csv": f"query_id,doc_id,{column}\n1,a,1\n1,b,2\n{query_id},c,\n"})
    with pytest.raises(ragpin.UserError, match=rf"run\.csv:4: the {column} is blank"):
        ragpin.evaluate({1: ["a"]}, tmp_path / "run.csv")
    with pytest.raises(ragpin.UserError, match=f"row 3: {column} is None"):
        ragpin.evaluate({1: ["a"]}, pd.read_csv(tmp_path / "run.csv"))


def test_a_wholly_blank_score_column_leaves_the_rank(tmp_path):
    write_files(tmp_path, {"run.csv": "query_id,doc_id,score,rank\n1,a,,2\n1,b,,1\n"})
    assert ragpin.evaluate({1: ["a"]}, tmp_path / "run.csv", "mrr").means == {"mrr": 0.5}


def test_hits_with_no_single_order_are_refused(tmp_path):
    lines = ['{"qid": 1, "hits": ["a"]}\n', '{"qid": 1, "doc_id": "b"}\n']
    for text in ("".join(lines), "".join(reversed(lines))):
        write_files(tmp_path, {"run.jsonl": text})
        with pytest.raises(ragpin.UserError, match="jsonl:2: give one list of hits"):
            ragpin.evaluate({1: ["a"]}, tmp_path / "run.jsonl")
    with pytest.raises(ragpin.UserError, match="Give a list"):
        ragpin.evaluate({1: ["a"]}, {1: {"a", "b"}})


def test_a_score_or_grade_under_an_unknown_name_is_named(tmp_path):
    files = {"a.csv": "qid,doc_id,verdict\n1,a,0\n", "run.csv": "qid,doc_id,similarity\n1,a,1\n"}
    notes = Repo(write_files(tmp_path, files)).ragpin("eval", *files).stderr
    assert "every label is relevant. Not read: verdict" in notes
    assert "order of its rows. Not read: similarity" in notes
    write_files(tmp_path, {"run.csv": "qid,doc_id,score\n1,a,\n"})
    assert "Not read: score" in Repo(tmp_path).ragpin("eval", *files).stderr


def test_a_run_that_shares_no_document_with_the_labels_says_why(tmp_path):
    here = Repo(write_files(tmp_path, {"qrels": QRELS, "run": RUN, "other": "1 Q0 x/a 1 1 t\n"}))
    assert here.ragpin("eval", "qrels", "run").stderr == ""
    notes = here.ragpin("eval", "qrels", "other", "run").stderr
    assert "other has no hit that is labelled" in notes
    assert "such as 'x/a', and the labels such as 'a'" in notes


@pytest.mark.parametrize(
    "empty",
    [{"expected_doc_ids": []}, {"expected_doc_ids": {}}, {"evidence": None}, {"tags": ["new"]}],
)
def test_a_query_with_no_labels_is_left_out(tmp_path, empty):
    rows = [{"id": 1, "query": "?", "expected_doc_ids": ["a"]}, {"id": 2, "query": "?"} | empty]
    found = ragpin.evaluate(write_jsonl(tmp_path / "a.jsonl", rows), {1: ["a"], 2: ["a"]}, "mrr")
    assert (found.query_ids, found.means) == (["1"], {"mrr": 1})


def test_a_misspelt_field_is_no_query_without_labels(tmp_path):
    rows = [{"id": 1, "query": "?", "evidence": []}, {"id": 2, "query": "?", "expected_docids": 7}]
    with pytest.raises(ragpin.UserError, match=r"jsonl:2: .* Did you mean"):
        ragpin.evaluate(write_jsonl(tmp_path / "a.jsonl", rows), {1: ["a"]})


def test_several_documents_in_a_cell_are_never_one_id(tmp_path):
    text = "id,query,expected_doc_ids\n1,?,\"['a', 'b']\"\n2,?,[]\n"
    write_files(tmp_path, {"a.csv": text, "b.csv": text + "3,?,a; b\n"})
    assert ragpin.evaluate(tmp_path / "a.csv", {1: ["a"]}, "recall").means == {"recall": 0.5}
    with pytest.raises(ragpin.UserError, match=r"b\.csv:4: 'a; b' may be one ID or several"):
        ragpin.evaluate(tmp_path / "b.csv", {1: ["a"]})


def test_a_label_in_a_list_keeps_its_grade():
    labels = {1: [{"doc_id": "a", "grade": 0}, {"doc_id": "b"}]}
    assert ragpin.evaluate(labels, {1: ["a", "b"]}, "mrr").means == {"mrr": 0.5}
