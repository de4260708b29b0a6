"""10,000 labels over 50 MB, a tenth of it edited: python -m benchmarks.migration_speed"""

import json
import re
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

from benchmarks.corpora import manuals, write_folder
from benchmarks.simulated_edits import Simulation


def timed(folder, *command):
    started = time.perf_counter()
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    print(
        f"{time.perf_counter() - started:6.1f} s  exit {done.returncode}  {' '.join(command[:4])}"
    )
    print(done.stderr[-500:] if done.returncode == 2 else "", end="")
    return done.stdout


def main(folder):
    unwrapped = {name: re.sub(r"(?<=[\w.,])\n(?=\w)", " ", it) for name, it in manuals().items()}
    simulation = Simulation(unwrapped, seed=0, labels=10_000, edited_share=0.1)
    megabytes = sum(len(text.encode()) for text in simulation.old.values()) / 1e6
    print(f"{len(simulation.rows):,} labels, {len(simulation.old):,} documents, {megabytes:.0f} MB")
    write_folder(folder / "docs", simulation.old)
    (folder / "labels.jsonl").write_text("".join(json.dumps(it) + "\n" for it in simulation.rows))
    timed(folder, "ragpin", "init", "--corpus", "docs", "--evalset", "labels.jsonl")
    shutil.rmtree(folder / "docs")
    write_folder(folder / "docs", simulation.new)
    labels = json.loads(timed(folder, "ragpin", "migrate", "--check", "--json"))["labels"]
    timed(folder, "ragpin", "migrate")  # records what is automatic, and leaves the questions
    asked = [it for it in labels if it["outcome"] in ("edited", "ambiguous", "lost")]
    choices = [("--accept" if it["doc_id"] else "--drop", it["query_id"]) for it in asked]
    timed(folder, "ragpin", "migrate", *(word for choice in choices for word in choice))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
