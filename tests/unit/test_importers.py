import json

import pandas as pd
import pytest

from ragpin.errors import UserError
from ragpin.labels.evalset import parse_queries
from ragpin.labels.importers import import_rows
from ragpin.labels.pages import pages_of
from ragpin.report import exports

from support import write_files, write_jsonl

PAGES = pages_of(
    {
        "7": "Seven.",
        "help/café.md": "Intro. Coffee is served until noon on every weekday. Outro.",
        "keys.md": "Rotate a key under Settings, then revoke the old one.",
    }
)
CLEAN = (
    "id,query,doc_id,quote,grade,tags,owner\n"
    '007,"When, roughly?",help/café.md,until noon,2,"food, hours",ops\n'
    "NA,Rotate?,keys.md,,,,\n"
    "NA,Rotate?,7,,,,\n"
)
EXPECTED = [
    {
        "id": "007",
        "query": "When, roughly?",
        "evidence": [{"doc_id": "help/café.md", "quote": "until noon", "grade": 2}],
        "tags": ["food", "hours"],
        "owner": "ops",
    },
    {"id": "NA", "query": "Rotate?", "expected_doc_ids": ["keys.md", "7"]},
]


def rows(path, **options):
    return [record.fields for record in import_rows(path, PAGES, **options)]


def rows_of(tmp_path, text, name="labels.csv"):
    return rows(write_files(tmp_path, {name: text}) / name)


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        "Support questions, March\n\n" + CLEAN.replace("\n", "\n,,,,,,\n\n"),
        "sep=;\n" + CLEAN.replace(",", ";").replace("; ", ", "),
        CLEAN.replace(",", "\t").replace("\t ", ", "),
        CLEAN.replace("id,query,doc_id,quote", " ID , Question,Doc ID,QUOTE"),
        CLEAN.replace("help/café.md", "C:\\docs\\Help\\Cafe\u0301.md").replace(",2,", ",2.0,"),
        CLEAN.replace("NA,Rotate?,keys.md,,,,\nNA,Rotate?,7", "NA,Rotate?,keys; 7"),
    ],
)
def test_csv_as_people_save_it(tmp_path, text):
    assert rows_of(tmp_path, text) == EXPECTED


def test_xlsx_with_a_title_a_second_sheet_and_numbers(tmp_path):
    frame = pd.DataFrame({"ID": [1, 2], "Question": ["a", "b"], "Document": [7, "keys.md"]})
    with pd.ExcelWriter(tmp_path / "a.xlsx") as book:
        pd.DataFrame({"Read me": ["first"]}).to_excel(book, sheet_name="Notes")
        frame.to_excel(book, sheet_name="Labels", startrow=3, startcol=1, index=False)
    assert [(it["id"], it["expected_doc_ids"]) for it in rows(tmp_path / "a.xlsx")] == [
        ("1", ["7"]),
        ("2", ["keys.md"]),
    ]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (CLEAN + "9,What, then?,keys.md,,,,,x\n", "labels.csv:5: more cells"),
        (CLEAN + '9,"What,keys.md\n', "labels.csv:5: unexpected end"),
        (CLEAN + "NA,Other?,keys.md\n", "labels.csv:5: the ID 'NA' has another question"),
        (CLEAN.replace("owner", "Query"), "two columns are named 'query'"),
        (CLEAN.partition("\n")[2], "has no header"),
        (CLEAN.encode("cp1252"), "labels.csv:2: this is not UTF-8"),
    ],
)
def test_an_ambiguous_sheet_names_the_cause(tmp_path, text, expected):
    with pytest.raises(UserError, match=expected):
        rows_of(tmp_path, text)


@pytest.mark.parametrize("name", ["a.jsonl", "a.csv"])
def test_ragas(tmp_path, name):
    contexts = ["<1-hop>\n\nCoffee is served until noon", "<2-hop>\n\nrevoke the old one.", "Gone"]
    frame = pd.DataFrame([{"user_input": "Q?", "reference_contexts": contexts, "reference": "A"}])
    frame.to_csv(tmp_path / "a.csv", index=False)
    frame.to_json(tmp_path / "a.jsonl", orient="records", lines=True)
    (row,) = rows(tmp_path / name)
    assert [it["doc_id"] for it in row["evidence"]] == ["help/café.md", "keys.md", "?"]
    assert (row["query"], row["reference_answer"]) == ("Q?", "A")


def test_squad_finds_its_contexts_by_content(tmp_path):
    qas = [
        {"id": 1, "question": "When?", "answers": [{"text": " noon", "answer_start": 22}]},
        {"id": 2, "question": "Tea?", "answers": [], "is_impossible": True},
    ]
    paragraph = {"context": "Coffee is served until noon on every weekday.", "qas": qas}
    first, second = rows_of(tmp_path, json.dumps({"data": [{"paragraphs": [paragraph]}]}), "a.json")
    assert first["evidence"] == [{"doc_id": "help/café.md", "quote": "noon", "start": 29}]
    assert second["unanswerable"]


def test_beir_and_trec(tmp_path):
    expected = [{"id": "1", "query": "Rotate?", "expected_doc_ids": {"keys.md": 2, "7": 0}}]
    write_jsonl(
        tmp_path / "queries.jsonl", [{"_id": 1, "text": "Rotate?"}, {"_id": 2, "text": "x"}]
    )
    write_files(
        tmp_path,
        {
            "qrels/test.tsv": "query-id\tcorpus-id\tscore\n1\tkeys.md\t2\n1\t7\t0\n",
            "qrels/dev.tsv": "",
        },
    )
    assert rows(tmp_path) == rows(tmp_path / "qrels/test.tsv") == expected
    write_files(
        tmp_path,
        {
            "trec/qrels": "1 0 keys.md 2\n1  0 7 0\n",
            "t": "<top>\n<num> Number: 1\n<title> Rotate?\n<desc>",
        },
    )
    assert rows(tmp_path / "trec/qrels", queries=tmp_path / "t") == expected


def test_exported_csv_is_safe_and_comes_back(tmp_path):
    row = EXPECTED[0] | {
        "id": "-1",
        "query": "=cmd|' /C calc'!A0",
        "answer_must_contain": ["a; b", "@c"],
    }
    del row["owner"]
    content = exports.spreadsheet(
        parse_queries(import_rows(write_jsonl(tmp_path / "a.jsonl", [row]), PAGES))
    )
    assert b'"\'-1","\'=cmd' in content
    assert rows_of(tmp_path, content) == [row]
