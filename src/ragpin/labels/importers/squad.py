"""SQuAD's questions. Their contexts are found in the corpus by content."""

from pathlib import Path

from ragpin.corpus.squad import read_squad
from ragpin.formats.records import Record
from ragpin.labels.evalset import Row, made_up_id
from ragpin.labels.importers.account import tell_left_out
from ragpin.locate.names import Finder
from ragpin.locate.scan import documents_holding
from ragpin.progress import log
from ragpin.text.wording import count, some


def rows(path: Path, finder: Finder) -> list[Record]:
    """Return a record for each question, with its first answer as the evidence."""
    paragraphs = read_squad(path)
    contexts = (paragraph.context for paragraph in paragraphs.values())
    homes = documents_holding(finder.pages, [context for context in contexts if context.strip()])
    records: list[Record] = []
    reworded: list[str] = []
    for name, paragraph in paragraphs.items():
        named, having = finder.by_name(name), homes.get(paragraph.context, [])
        doc_id = named if named in having or not having else having[0]
        offset = finder.pages[doc_id].find(paragraph.context, 0)[0][0] if having else 0
        for asked in paragraph.qas:
            query_id = made_up_id(asked.question + name) if asked.id is None else str(asked.id)
            row: Row = {"id": query_id, "query": asked.question.strip()}
            # Further answers are other annotators' wordings of the same one.
            answer = next((given for given in asked.answers if given.text.strip()), None)
            if asked.is_impossible or answer is None:
                row["unanswerable"] = True
            else:
                evidence: Row = {"doc_id": doc_id, "quote": answer.text.strip()}
                if answer.answer_start is not None:
                    evidence["start"] = offset + answer.answer_start
                row |= {"evidence": [evidence], "reference_answer": answer.text.strip()}
            if {given.text.strip() for given in asked.answers} - {"", row.get("reference_answer")}:
                reworded.append(row["id"])
            records.append(Record(f"{path}, question {row['id']}", len(records) + 1, row))
    log.info("Read %s: %s", path, count(len(records), "question"))
    if reworded:
        tell_left_out(f"further answers to {count(len(reworded), 'question')}: {some(reworded)}")
    return records
