"""Labels in other people's formats, as rows of the eval set.

Start at `import_rows`. A table goes through `sheets`: `headers` says what its columns mean, `rows`
and `cells` convert each row, and `merging` joins the rows of one query.
"""

from pathlib import Path

from ragpin.corpus.squad import is_squad
from ragpin.formats.records import Record
from ragpin.labels.importers import qrels, sheets, squad
from ragpin.locate.names import Finder
from ragpin.locate.pages import Page


def import_rows(
    path: Path, pages: dict[str, Page], queries: Path | None = None, split: str | None = None
) -> list[Record]:
    """Return a record for each query, and log what became of every sheet, column and row.

    The format is told from the file. `queries` and `split` are for qrels.
    """
    finder = Finder(pages)
    if path.is_file() and is_squad(path):
        return squad.rows(path, finder)
    if queries or qrels.is_qrels(path):
        return qrels.rows(path, queries, split, finder)
    return sheets.rows(path, finder)
