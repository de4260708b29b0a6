"""The review page on 50 MB with a 1 MB document: python -m benchmarks.review_speed"""

import shutil
import subprocess
import tempfile
import time
from pathlib import Path

from playwright.sync_api import sync_playwright

from benchmarks.corpora import manuals, write_folder

SELECT = """() => {
  const piece = [...document.querySelectorAll(".whole [data-start]")].at(-1);
  piece.scrollIntoView();
  getSelection().setBaseAndExtent(piece.firstChild, 0, piece.firstChild, 40);
}"""


def timed(page, what, key):
    started = time.perf_counter()
    page.keyboard.press(key)
    page.wait_for_selector("body[aria-busy=false]")
    print(f"{time.perf_counter() - started:5.2f} s  {what}: {page.inner_text('#status')}")


def main(folder):
    corpus = manuals()
    corpus["long.txt"] = (
        "Zyzzyva. " + "\n\n".join(list(corpus.values())[::9])[:1_000_000].swapcase()
    )
    write_folder(folder / "docs", corpus)
    subprocess.run(
        ["ragpin", "init", "--corpus", "docs"], cwd=folder, check=True, capture_output=True
    )
    started = time.perf_counter()
    server = subprocess.Popen(
        ["ragpin", "review", "--no-browser"], cwd=folder, stdout=subprocess.PIPE
    )
    try:
        with sync_playwright() as playwright:
            page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
            page.goto(server.stdout.readline().decode())
            page.wait_for_selector("body[aria-busy=false]")
            print(f"{time.perf_counter() - started:5.2f} s  from the command to the page")
            for question in ("zyzzyva", "zyzzyva zyzzyva"):
                page.fill("#query", question)
                timed(page, "search", "Enter")
                page.keyboard.press("Escape")
                timed(page, "open 1 MB", "o")
                page.evaluate(SELECT)
                timed(page, "save", "Enter")
    finally:
        server.terminate()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
