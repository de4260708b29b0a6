import gzip
import zipfile

import docx
import pandas as pd
import pypdfium2
import pytest

from ragpin.corpus.html import html_text
from ragpin.corpus.readers import read_corpus
from ragpin.corpus.settings import CorpusSettings
from ragpin.errors import UserError

from support import write_files, write_jsonl

PDF = b"""%PDF-1.4
1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj
2 0 obj<</Type/Pages/Kids[3 0 R]/Count 1>>endobj
3 0 obj<</Type/Page/Parent 2 0 R/MediaBox[0 0 300 100]/Contents 4 0 R
/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>>endobj
4 0 obj<</Length 52>>stream
BT /F 12 Tf 10 50 Td (Logs last for 90 days.) Tj ET
endstream endobj
trailer<</Root 1 0 R>>"""


def test_html(tmp_path):
    page = """<meta charset=latin1><title>T</title><style>p{}</style><nav>Home</nav>
    <div class=navheader>Prev</div><div role=Navigation>Index</div>
    <h1>Caf\xe9</h1><p>One <b>bold</b>\n word &amp; more.<br>Next</p><script>x()</script>
    <ul><li><p>a</p></li> <li>b</li></ul><table><tr><th>Plan</th><td><p>90</p></td></tr>
    <tr><td>Free</td><td></td></tr></table><pre>if x:\n  y</pre>"""
    text = read_corpus(write_files(tmp_path, {"a.HTML": page.encode("latin-1")}))["a.HTML"]
    assert text == (
        "# Café\n\nOne bold word & more.\nNext\n\n- a\n\n- b\n\n"
        "| Plan | 90 |\n| Free | |\n\n```\nif x:\n  y\n```"
    )


def test_docx_and_pdf(tmp_path):
    document = docx.Document()
    document.add_heading("Logs", 1)
    document.add_paragraph("Kept for 90 days.")
    for cell, text in zip(document.add_table(1, 2).rows[0].cells, ["Free", "7"], strict=True):
        cell.text = text
    document.save(tmp_path / "a.docx")
    assert read_corpus(
        write_files(tmp_path, {"b.pdf": PDF, "~$a.docx": "lock", "c.rst": "C\n="})
    ) == {
        "a.docx": "# Logs\n\nKept for 90 days.\n\n| Free | 7 |",
        "b.pdf": "Logs last for 90 days.",
        "c.rst": "C\n=",
    }


def blank_pdf(path):
    document = pypdfium2.PdfDocument.new()
    document.new_page(100, 100)
    document.save(path)


def inflating(path):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("word/document.xml", b" " * 51_000_000)


def huge(path):
    with path.open("wb") as file:
        file.truncate(201_000_000)


@pytest.mark.parametrize(
    ("name", "make", "expected"),
    [
        ("scan.pdf", blank_pdf, "has no text"),
        ("bad.pdf", lambda path: path.write_text("no"), "cannot be read"),
        ("bad.docx", lambda path: path.write_text("no"), "cannot be read"),
        ("bad.html", lambda path: path.write_bytes(b"caf\xe9"), "encoding"),
        ("bomb.docx", inflating, "inflates past the limit of 50 MB"),
        ("huge.txt", huge, "over the limit of 200 MB"),
    ],
)
def test_a_file_that_cannot_be_read_is_named(tmp_path, name, make, expected):
    make(tmp_path / name)
    with pytest.raises(UserError, match=f"{name} .*{expected}"):
        read_corpus(tmp_path)


def test_globs_and_accents(tmp_path):
    names = ["a.md", "drafts/b.md", "deep/c.adoc", "d.txt", "cafe\u0301.md"]
    write_files(tmp_path, dict.fromkeys(names, "text"))
    settings = CorpusSettings(include=("*.md", "*.adoc"), exclude=("drafts/",))
    assert list(read_corpus(tmp_path, settings)) == ["a.md", "caf\xe9.md", "deep/c.adoc"]


@pytest.mark.parametrize("name", ["a.parquet", "a.csv", "a.jsonl.gz"])
def test_tables_with_their_own_fields(tmp_path, name):
    frame = pd.DataFrame({"Key": ["007", "NA", "7"], "Body Text": ["a,\nb", "c", ""]})
    if name == "a.jsonl.gz":
        (tmp_path / name).write_bytes(
            gzip.compress(frame.to_json(orient="records", lines=True).encode())
        )
    else:
        getattr(frame, f"to_{name[2:]}")(tmp_path / name, index=False)
    settings = CorpusSettings(id_field="key", text_field="Body Text")
    assert read_corpus(tmp_path / name, settings) == {"007": "a,\nb", "7": "", "NA": "c"}


def test_beir(tmp_path):
    path = write_jsonl(tmp_path / "corpus.jsonl", [{"_id": 1, "title": "T", "text": "body"}])
    assert read_corpus(path) == {"1": "T\n\nbody"}


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        ("10<sup>3</sup> m, 2<sup>n+1</sup>, 1<sup>st</sup>", "10^3 m, 2^(n+1), 1st"),
        ("H<sub>2</sub>O, 101<sub>2</sub>", "H2O, 101_2"),
        ("<del>30</del><ins>90</ins> days<s> </s>", "~~30~~90 days"),
        ("<table><tr><td><s>5</s>10<sup>-3</sup></table>", "| ~~5~~10^-3 |"),
        ("<pre>a<br> b</pre>", "```\na\n b\n```"),
        ("<pre><div>a</div><div><br></div><div>b</div></pre>", "```\na\n\nb\n```"),
        ('<p hidden="until-found">answer<p hidden>no', "answer"),
        ("<center>a</center><center>b</center>", "a\n\nb"),
    ],
)
def test_markup_that_carries_meaning(html, expected):
    assert html_text(html) == expected


def test_docx_powers_and_struck_text(tmp_path):
    document = docx.Document()
    paragraph = document.add_paragraph()
    paragraph.add_run("30").font.strike = True
    paragraph.add_run("10")
    paragraph.add_run("3").font.superscript = True
    document.save(tmp_path / "a.docx")
    assert read_corpus(tmp_path) == {"a.docx": "~~30~~10^3"}


def test_the_first_row_chooses_the_fields(tmp_path):
    rows = [{"id": 1, "text": "a"}, {"doc_id": 2, "text": "b"}]
    with pytest.raises(UserError, match="there is no 'id'"):
        read_corpus(write_jsonl(tmp_path / "corpus.jsonl", rows))
