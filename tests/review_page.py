"""Working the review page as a person does."""

import contextlib
import subprocess

from support import read_jsonl

SELECT = """([words, nth]) => {
  const pieces = [...document.querySelectorAll("[data-start]")]
    .filter(piece => piece.textContent.includes(words));
  const node = pieces[0].firstChild;
  let offset = -1;
  for (let n = 0; n <= nth; n++) offset = node.data.indexOf(words, offset + 1);
  document.activeElement.blur();
  getSelection().setBaseAndExtent(node, offset + words.length, node, offset);
}"""


@contextlib.contextmanager
def reviewing(repo):
    command = ["ragpin", "review", "--no-browser"]
    with subprocess.Popen(command, cwd=repo.root, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield server.stdout.readline().strip()
        finally:
            server.terminate()


def idle(page):
    page.wait_for_selector("body[aria-busy=false]")
    return page.inner_text("#status")


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)
        status = idle(page)
    return status


def enter(page, url, queue):
    page.goto(url)
    idle(page)
    page.click(f"nav >> text={queue}")
    idle(page)


def ask(page, question):
    page.fill("#query", question)
    press(page, "Enter")


def row_of(repo, question):
    """Return a question's row of the eval set, wherever it was inserted."""
    (row,) = [row for row in repo.evalset if row["query"] == question]
    return row


def generated_rows(repo):
    return read_jsonl(repo / "data/build/generated.jsonl")[1:]
