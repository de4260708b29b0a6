"""Times whole processes in the current folder, and prints the table's lines."""

import json
import os
import subprocess
import sys
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

HEADER = "| Work | ragpin | Compared with | Times as fast | Results |\n|---|---|---|---|---|"
ROOT = Path(__file__).resolve().parents[2]
# A child's peak memory starts at its parent's, so a bare interpreter stands in between.
LAUNCHER = """
import os, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ), 0)
print(f"\\n{time.perf_counter() - start} {usage.ru_maxrss}", end="")
sys.exit(status != 0)
"""


class Timing(NamedTuple):
    seconds: float
    megabytes: float
    """The peak of the largest process."""
    result: Any

    def __str__(self):
        return f"{self.seconds:.{2 if self.seconds >= 0.1 else 3}f} s, {self.megabytes:,.0f} MB"


def run(*command):
    """Time a command; the result is what it printed."""
    environment = os.environ | {
        "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]]),
        "DVC_NO_ANALYTICS": "1",
        "DVC_SITE_CACHE_DIR": str(Path(".dvc/tmp/site").resolve()),
    }
    done = subprocess.run(
        [sys.executable, "-S", "-c", LAUNCHER, *command],
        env=environment,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    output, _, usage = done.stdout.rpartition("\n")
    if done.returncode:
        raise SystemExit(f"{' '.join(command)} failed:\n{output[-2000:]}{done.stderr[-2000:]}")
    seconds, peak = map(float, usage.split())
    return Timing(seconds, peak * (1 if sys.platform == "darwin" else 1024) / 1e6, output)


def call(function, *arguments):
    """Time a function in a process of its own; the result is what it returned."""
    timing = run(
        sys.executable,
        "-c",
        f"import json, sys; sys.path.append({str(ROOT)!r}); import {function.__module__} as row; "
        f"print(json.dumps(row.{function.__name__}(*{arguments!r})))",
    )
    return timing._replace(result=json.loads(timing.result.splitlines()[-1]))


def repro(*targets):
    """Time `dvc repro`; the result is the retrieval means."""
    timing = run("dvc", "repro", *targets)
    return timing._replace(result=json.loads(Path("metrics/retrieval.json").read_bytes()))


class Bench:
    def __init__(self, runs, scale):
        self.runs, self.scale, self.agreed = runs, scale, True

    def scaled(self, count):
        return max(round(count * self.scale), 10)

    def race(self, contenders):
        """Run the contenders in turn, again and again: median time, peak memory, last result."""
        rounds = [[contender() for contender in contenders.values()] for _ in range(self.runs)]
        return {
            name: Timing(
                median(it.seconds for it in timings),
                max(it.megabytes for it in timings),
                timings[-1].result,
            )
            for name, timings in zip(contenders, zip(*rounds, strict=True), strict=True)
        }

    def report(self, work, timings, note="", agreed=True):
        """The first timing is ragpin's, and the ratio is to the fastest of the others."""
        (_, ours), *peers = timings.items()
        others = "; ".join(f"{name} {timing}" for name, timing in peers)
        ratio = f"{min(it.seconds for _, it in peers) / ours.seconds:.2f}×" if peers else ""
        note = note if agreed else f"**DISAGREE:** {note}"
        self.agreed &= bool(agreed)
        print(f"| {work} | {ours} | {others} | {ratio} | {note} |", flush=True)


def listed(values, digits=3):
    return ", ".join(f"{name} {value:.{digits}f}" for name, value in values.items())
