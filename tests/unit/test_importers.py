import json
import random

import openpyxl
import pandas as pd
import pytest

from ragpin.corpus.readers import read_corpus
from ragpin.errors import UserError
from ragpin.formats.records import GRADE_FIELDS, Record, listed
from ragpin.labels.evalset import parse_queries
from ragpin.labels.importers import import_rows
from ragpin.locate.names import Finder
from ragpin.locate.pages import pages_of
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


def docs_of(tmp_path, text, name="labels.csv"):
    return [row.get("expected_doc_ids") for row in rows_of(tmp_path, text, name)]


@pytest.mark.parametrize("column", GRADE_FIELDS)
@pytest.mark.parametrize(("yes", "no"), [("1", "0"), ("Yes", "no"), ("TRUE", "False")])
def test_a_grade_under_any_name(tmp_path, column, yes, no):
    text = f"query,doc_id,{column}\nQ,keys.md,{yes}\nQ,7,{no}\n"
    assert docs_of(tmp_path, text) == [{"keys.md": 1, "7": 0}]


@pytest.mark.parametrize(("column", "cell"), [("relevant", ""), ("label", "faq"), ("score", "0.8")])
def test_a_cell_that_is_no_grade(tmp_path, column, cell):
    with pytest.raises(UserError, match=f"labels.csv:2: {column} is '{cell}'"):
        rows_of(tmp_path, f"query,doc_id,{column}\nQ,keys.md,{cell}\n")


def test_a_grade_covers_every_label_of_its_row(tmp_path):
    text = "query,doc_id,quote,relevant_chunk_ids,grade\nQ,keys.md;7,revoke,7#a,0\n"
    (row,) = rows_of(tmp_path, text)
    assert row["expected_doc_ids"] == {"keys.md": 0, "7": 0}
    assert row["evidence"] == [{"doc_id": "keys.md", "quote": "revoke", "grade": 0}]
    assert row["relevant_chunk_ids"] == {"7#a": 0}


@pytest.mark.parametrize("docs", [{}, {"7": 2}, ["7"]])
@pytest.mark.parametrize("evidence", [{"doc_id": "keys.md"}, {"Doc ID": "KEYS"}])
def test_evidence_beside_documents(tmp_path, docs, evidence):
    line = {"query": "Q", "expected_doc_ids": docs, "evidence": [evidence | {"quote": "revoke"}]}
    (row,) = rows_of(tmp_path, json.dumps(line), "a.jsonl")
    assert row.get("expected_doc_ids", {}) == docs
    assert row["evidence"] == [{"doc_id": "keys.md", "quote": "revoke"}]


def test_evidence_that_lacks_a_part(tmp_path):
    (row,) = rows_of(tmp_path, '{"query": "Q", "evidence": [{"quote": "revoke"}]}', "a.jsonl")
    assert row["evidence"] == [{"doc_id": "keys.md", "quote": "revoke"}]
    with pytest.raises(UserError, match="has no quote"):
        rows_of(tmp_path, "query,quote\nQ,[{1:2}]\n")


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ("['a.md' 'b.md']", ["a.md", "b.md"]),
        ("['a b'\n \"it's\" 'c']", ["a b", "it's", "c"]),
        ("[ 7 12]", [7, 12]),
        ("[\"say 'a' 'b'\", 'c']", ["say 'a' 'b'", "c"]),
        ("[{[1]}]", ["[{[1]}]"]),
    ],
)
def test_lists_in_a_cell(cell, expected):
    assert listed(cell, ";") == expected


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (["archive/2019/audit.md"], [None]),
        (["archive/audit.md", "faq.md"], [None, "faq.md"]),
        (["https://other.example/audit.md"], [None]),
        (["v1/keys.md"], [None]),
        (["/srv/v1/keys.md"], [None]),
        (["v1/keys.md", "v1/faq.md"], [None, "faq.md"]),
        (["v2/keys.md", "v2/faq.md"], ["v2/keys.md", None]),
        (["/srv/v2/keys.md", "./data/faq.md"], ["v2/keys.md", "faq.md"]),
        (["docs/audit.md", "docs/faq.md", "docs/old/faq.md"], ["audit.md", "faq.md", None]),
        (["/a/audit.md", "/b/audit.md"], [None, None]),
    ],
)
def test_only_a_path_to_the_corpus_is_stripped(caplog, names, expected):
    finder = Finder(pages_of(dict.fromkeys(["audit.md", "faq.md", "keys.md", "v2/keys.md"], "x")))
    with caplog.at_level("INFO", "ragpin"):
        found = finder.by_names(names)
    for name, doc_id in zip(names, expected, strict=True):
        assert found[name] == (doc_id or name)
        assert (f"{name} as {found[name]}" in caplog.text) == (found[name] != name)


def test_columns_are_chosen_for_the_file(tmp_path):
    text = "id,query_id,query,doc_id,source,ground_truth,answer\n"
    text += "1,a,Q,keys.md,,,\n2,a,Q,7,,,\n3,b,R,,keys.md,,wrong\n"
    assert rows_of(tmp_path, text) == [
        {"id": "a", "query": "Q", "expected_doc_ids": ["keys.md", "7"]},
        {"id": "b", "query": "R", "source": "keys.md", "answer": "wrong"},
    ]


@pytest.mark.parametrize(
    ("name", "text", "written", "query_id"),
    [
        ("q.tsv", "id\tlang\tquery\n51\ten\tRotate?\n", "51", "51"),
        ("q.csv", "id,query_id,query\n1,51,Rotate?\n", "51", "51"),
        ("topics", "<top>\n<num> Number: 051\n<title> Topic: Rotate?\n<desc>", "51", "51"),
        ("q.tsv", "q 1\tRotate?\n", "q%201", "q 1"),
    ],
)
def test_query_files(tmp_path, name, text, written, query_id):
    write_files(tmp_path, {name: text, "qrels": f"{written} 0 keys.md 1\n"})
    assert rows(tmp_path / "qrels", queries=tmp_path / name) == [
        {"id": query_id, "query": "Rotate?", "expected_doc_ids": {"keys.md": 1}}
    ]


@pytest.mark.parametrize("query", ['"force" to skip', '"never closed'])
def test_a_tsv_cell_may_start_with_a_quotation_mark(tmp_path, query):
    found = rows_of(tmp_path, f"query\tdoc_id\n{query}\t7\nNext\tkeys.md\n", "a.tsv")
    assert [row["query"] for row in found] == [query, "Next"]


def test_a_merged_cell_counts_in_each_of_its_rows(tmp_path):
    book = openpyxl.Workbook()
    for row in (["query", "doc_id"], ["Q", "keys.md"], [None, 7], [None, "help/café.md"]):
        book.active.append(row)
    book.active.merge_cells("A2:A4")
    book.save(tmp_path / "a.xlsx")
    (row,) = rows(tmp_path / "a.xlsx")
    assert row["expected_doc_ids"] == ["keys.md", "7", "help/café.md"]


@pytest.mark.parametrize("tag", ["a\x00", "a\nb", "\x1b[2J", "a\x85b"])
def test_a_control_character_in_a_tag(tag):
    row = {"id": 1, "query": "Q", "expected_doc_ids": ["7"], "tags": [tag]}
    with pytest.raises(UserError, match=r"here: the tag .* control character"):
        parse_queries([Record("here", 1, row)])


def workbook(path, hidden=(), **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, lines in sheets.items():
        sheet = book.create_sheet(name)
        sheet.sheet_state = "hidden" if name in hidden else "visible"
        for line in lines:
            sheet.append(line)
    book.save(path)
    return path


@pytest.fixture
def account(caplog):
    caplog.set_level("INFO", "ragpin")
    return caplog


def test_every_sheet_is_read_or_named(tmp_path, account):
    path = workbook(
        tmp_path / "a.xlsx",
        hidden=["Old"],
        Notes=[["question", "what users ask"], ["document", "its file"]],
        Totals=[["category", 1, 1], ["b", 2, 3]],
        Billing=[["question", "document", "category"], ["P", "7", "b"]],
        Keys=[["query", "doc_id"], ["Q", "keys.md"], ["P", "keys.md"]],
        Old=[["question", "document", "category", "answer"], ["R", "7"]],
    )
    assert [(row["query"], row["expected_doc_ids"]) for row in rows(path)] == [
        ("P", ["7", "keys.md"]),
        ("Q", ["keys.md"]),
    ]
    for name in ("Notes", "Totals", "Old"):
        assert f"Did not read {path}, sheet {name} (2 rows)" in account.text
    assert "3 rows gave 2 queries; 1 joined an earlier row" in account.text


def test_a_second_table_of_documents_is_not_passed_over(tmp_path):
    first, second = [["id", "text", "body"], [1, "a"]], [["id", "text"], [2, "b"]]
    with pytest.raises(UserError, match=r"sheet A and .* sheet B all fit"):
        read_corpus(workbook(tmp_path / "a.xlsx", A=first, B=second))


def test_every_column_and_row_is_accounted_for(tmp_path, account):
    header = "id,query_id,Question,,doc_id,Owner\n"
    rows_of(tmp_path, f"March\n{header}1,a,Q,urgent,7,ops\n{header}")
    for expected in (
        "Columns used: Question as query, query_id as id, doc_id as expected_doc_ids",
        "which no measure reads: Owner",
        "Left out: the column id,",
        "Left out: row 1, above the header: 'March'",
        "Left out: column 4, which has no name: 'urgent'",
        "Left out: row 4, which repeats the header",
    ):
        assert expected in account.text


@pytest.mark.parametrize("column", ["Relevant document", "gold_docs", "SourceFile", "URL"])
def test_documents_under_another_name_are_used(tmp_path, column):
    text = f"question,{column},answer\nQ,keys.md,A\nR,café; 7,B\n"
    assert docs_of(tmp_path, text) == [["keys.md"], ["help/café.md", "7"]]


def test_documents_that_may_be_no_labels_are_named(tmp_path, account):
    text = "question,Retrieved document,URL,answer\nQ,keys.md,https://example.com/1,A\n"
    assert docs_of(tmp_path, text) == [None]
    assert "Retrieved document names documents" in account.text
    assert "URL names" not in account.text


def test_two_answers_to_one_question_are_refused(tmp_path):
    with pytest.raises(UserError, match=r"csv:3: .* another answer at .*csv:2: 'A', not 'B'"):
        rows_of(tmp_path, "question,answer\nQ,A\nQ,B\n")


def test_merged_rows_keep_what_each_says(tmp_path, account):
    text = "query,doc_id,grade,answer,note\nQ r,7,2,A b,first\nQ  r,7,0,A  b,second\n"
    (row,) = rows_of(tmp_path, text)
    assert (row["expected_doc_ids"], row["note"]) == ({"7": 2}, ["first", "second"])
    assert "Left out: grade 0 of 7" in account.text


@pytest.mark.parametrize("seed", range(5))
def test_no_cell_is_lost_however_rows_are_spread_over_sheets(tmp_path, seed):
    chance = random.Random(seed)
    lines = [[f"Q{chance.randrange(6)}", chance.choice(list(PAGES)), f"n{n}"] for n in range(20)]
    cut, header = chance.randrange(1, 20), ["question", "document", "note"]
    path = workbook(tmp_path / "a.xlsx", A=[header, *lines[:cut]], B=[header, *lines[cut:]])
    found = {row["query"]: row for row in rows(path)}
    for query, doc_id, note in lines:
        assert doc_id in found[query]["expected_doc_ids"]
        assert note in listed(found[query]["note"], "")


OURS = {"id": "x", "query": "Q", "expected_doc_ids": ["keys.md"]}


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ({"expected_answer": "A"}, {"reference_answer": "A"}),
        ({"Ground Truth": "A", "source": "mail"}, {"reference_answer": "A", "source": "mail"}),
        ({"must_contain": ["a; b"]}, {"answer_must_contain": ["a; b"]}),
        ({"quote": "revoke"}, {"evidence": [{"doc_id": "keys.md", "quote": "revoke"}]}),
        ({"grade": 0}, {"expected_doc_ids": {"keys.md": 0}}),
        ({"query": {"question": "R"}}, {"query": "R"}),
    ],
)
def test_other_names_beside_our_own(tmp_path, given, expected):
    assert rows_of(tmp_path, json.dumps(OURS | given), "a.jsonl") == [OURS | expected]


def test_each_line_of_an_eval_set_names_its_answer_in_its_own_way(tmp_path):
    given = [{"reference_answer": "A", "answer": "x"}, {"expected_answer": "B"}, {"answer": "y"}]
    lines = [OURS | more | {"id": str(at)} for at, more in enumerate(given)]
    found = rows(write_jsonl(tmp_path / "a.jsonl", lines))
    assert [row.get("reference_answer") for row in found] == ["A", "B", None]


def saved_as(path, lines):
    if path.suffix == ".jsonl":
        return write_jsonl(path, lines)
    frame = pd.DataFrame(lines)
    frame.to_csv(path, index=False) if path.suffix == ".csv" else frame.to_parquet(path)
    return path


@pytest.mark.parametrize("name", ["a.jsonl", "a.csv", "a.parquet"])
@pytest.mark.parametrize(
    "query",
    [
        {"question": "Q"},
        ["Q"],
        {"messages": [{"role": "user", "content": "Q"}]},
        [{"role": "user", "content": [{"type": "text", "text": "Q"}]}],
    ],
)
def test_wrapped_text_is_read(tmp_path, name, query):
    line = {"input": query, "answer": {"text": ["A"]}, "tags": [{"name": "t"}]}
    line |= {"contexts": [{"text": "revoke"}], "must_contain": [["a"]]}
    (row,) = rows(saved_as(tmp_path / name, [line]))
    assert (row["query"], row["reference_answer"], row["tags"]) == ("Q", "A", ["t"])
    assert row["evidence"] == [{"doc_id": "keys.md", "quote": "revoke"}]
    assert row["answer_must_contain"] == ["a"]


@pytest.mark.parametrize("name", ["a.jsonl", "a.csv"])
@pytest.mark.parametrize(
    "given",
    [
        {"query": {"question": "Q", "tenant": "a"}},
        {"query": ["Q", "R"]},
        {"query": [{"role": "assistant", "content": "Hello"}]},
        {"answer": ["A", "B"]},
        {"answer": {"a": 1, "b": 2}},
        {"quote": [["revoke", "old"]]},
        {"quote": [{"quote": ["revoke", "old"]}]},
        {"tags": {"a": "b", "c": "d"}},
    ],
)
def test_what_is_not_one_text_is_refused(tmp_path, name, given):
    with pytest.raises(UserError, match=rf"{name}:\d: .* is not one text. Write the text alone"):
        rows(saved_as(tmp_path / name, [{"query": "Q", "doc_id": "7"} | given]))


def test_conversations_that_end_alike_stay_apart(tmp_path):
    starts = [[{"type": "human", "content": topic}] for topic in ("Keys", "Coffee")]
    last = {"type": "human", "content": "When?"}
    lines = [{"user_input": [*start, last], "doc_id": "7"} for start in starts]
    found = rows(write_jsonl(tmp_path / "a.jsonl", lines))
    assert [(row["query"], row["inputs"]["history"]) for row in found] == [
        ("When?", start) for start in starts
    ]


@pytest.mark.parametrize("text", ['{"error": "bad key"}', "[1, 2]", "[urgent] help", "(why)"])
def test_text_with_brackets_stays_text(tmp_path, text):
    (row,) = rows(saved_as(tmp_path / "a.csv", [{"query": text, "answer": text, "quote": text}]))
    assert row["query"] == row["reference_answer"] == row["evidence"][0]["quote"] == text


@pytest.mark.parametrize("separator", [",", ";", "\t", ", "])
@pytest.mark.parametrize(
    "text",
    [
        'query,doc_id\n"reset it,7\nwhich cards,7\nlogo max 27",keys.md\n',
        'query,doc_id,tags\n"reset it,7,b\nlogo max 27",keys.md,a\n',
        'query,answer\nP,"yes\nlogo size,27"\n',
    ],
)
def test_stray_quotation_marks_are_named(tmp_path, text, separator):
    with pytest.raises(UserError, match=r"csv:2: a stray quotation mark"):
        rows_of(tmp_path, text.replace(",", separator))


@pytest.mark.parametrize("cell", ["Hi,\nhow do I pay?", "One\ntwo, three", "Price:\n1,000 euros"])
def test_a_cell_of_several_lines_is_no_stray(tmp_path, cell):
    first, second = rows_of(tmp_path, f'query,answer\n"{cell}",A\nQ,"{cell}"\n')
    assert first["query"] == second["reference_answer"] == cell


def test_qrels_account_for_what_they_leave_out(tmp_path, account):
    write_files(tmp_path, {"qrels": "1 0 7 1\n2 0 7 -1\n"})
    lines = [{"_id": 1, "text": {"question": "Q"}}, {"_id": 2, "text": "R"}]
    queries = write_jsonl(tmp_path / "q.jsonl", lines)
    assert [row["query"] for row in rows(tmp_path / "qrels", queries=queries)] == ["Q"]
    assert "1 label with a negative grade" in account.text
    assert "1 query with no label: 2" in account.text
    write_jsonl(queries, [*lines, {"_id": 1, "text": "Other"}])
    with pytest.raises(UserError, match="two texts for query 1"):
        rows(tmp_path / "qrels", queries=queries)
