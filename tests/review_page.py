"""Working the review page as a person does."""

import contextlib
import subprocess

SELECT = """([words, nth]) => {
  const pieces = [...document.querySelectorAll("[data-start]")]
    .filter(it => it.textContent.includes(words));
  const node = pieces[0].firstChild;
  let at = -1;
  for (let n = 0; n <= nth; n++) at = node.data.indexOf(words, at + 1);
  document.activeElement.blur();
  getSelection().setBaseAndExtent(node, at + words.length, node, at);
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
