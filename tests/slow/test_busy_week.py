"""Many pull requests at once, on the bundled example."""

import random
import shutil
import textwrap

import pytest

from support import Forge, Repo, write_files

pytestmark = pytest.mark.slow


@pytest.fixture
def forge(example, tmp_path):
    return Forge(Repo(shutil.copytree(example, tmp_path / "project")))


def pages(repo):
    return sorted((repo / "data/corpus").rglob("*.md"))


def rewrap(page):
    """As a careless script does it: lists are joined, and so is code after a blank line."""
    kept = ("#", "|", "```")
    paragraphs = page.read_text().split("\n\n")
    wrapped = [text if text.startswith(kept) else textwrap.fill(text, 80) for text in paragraphs]
    page.write_text("\n\n".join(wrapped) + "\n")


def fix_a_typo(repo, page):
    """In a sentence that no label quotes: an edit to one of those is for a person to judge."""
    quotes = [label["quote"] for row in repo.evalset for label in row.get("evidence", [])]
    lines = page.read_text().split("\n")
    prose = (
        line for line in lines if line[:1].isalpha() and " the " in line and line.endswith(".")
    )
    line = next(line for line in prose if not any(quote in line for quote in quotes))
    page.write_text(page.read_text().replace(line, line.replace(" the ", " teh ", 1)))


def test_all_prose_is_rewrapped(forge):
    with forge.branch("rewrap") as repo:
        for page in pages(repo):
            rewrap(page)
    assert forge.ci("rewrap", 0)["warnings"] == []
    forge.merge("rewrap")
    forge.repo.ragpin("migrate")


def test_twenty_are_branched_together_and_merged_in_any_order(forge):
    chance, names = random.Random(0), [f"change-{number}" for number in range(20)]
    for number, page in enumerate(chance.sample(pages(forge.repo), 20)):
        with forge.branch(names[number]) as repo:
            if number % 4 == 0:
                fix_a_typo(repo, page)
            elif number % 4 == 1:
                text = f"# Office {number}\n\nOffice {number} has a garden with apple trees."
                write_files(repo / "data/corpus", {f"offices/{number}.md": text})
            elif number % 4 == 2:
                page.rename(page.with_stem(f"{page.stem}-guide"))
            else:
                rewrap(page)
    chance.shuffle(names)
    for name in names:
        assert forge.ci(name, 0)["warnings"] == []
        forge.merge(name)


def test_two_branches_that_each_add_three_queries_mostly_merge_cleanly(forge):
    repo, clean = forge.repo, 0
    doc_ids = [page.relative_to(repo / "data/corpus").as_posix() for page in pages(repo)]
    for seed in range(10):
        chance, questions = random.Random(seed), []
        for side in ("ours", "theirs"):
            with forge.branch(side):
                for doc_id in chance.sample(doc_ids, 3):
                    questions.append(f"question {chance.random()} about {doc_id}")
                    repo.ragpin("add", questions[-1], "--doc", doc_id)
        repo.git("checkout", "ours")
        if repo.run("git", "merge", "--no-edit", "theirs", expect=None).returncode:
            repo.ragpin("migrate")
            repo.commit()
        else:
            clean += 1
        repo.ragpin("migrate", "--check")
        assert set(questions) <= {row["query"] for row in repo.evalset}
        repo.git("checkout", "main")
    print(f"{clean} of 10 merged cleanly")
    assert clean >= 8
