"""Time ragpin beside its peers, and print a Markdown table. Exit 1 if results disagree."""

import argparse
import compileall
import os
import tempfile
from importlib import import_module
from pathlib import Path

import ragpin
from benchmarks.speed.runner import HEADER, Bench

DEFAULT = ["eval", "bm25", "chunk", "embed", "pipeline", "edit", "sweep", "example"]
OPTIONAL = ["growth", "shapes"]

parser = argparse.ArgumentParser("python -m benchmarks.speed", description=__doc__)
parser.add_argument(
    "rows", nargs="*", metavar="ROW", help=f"{', '.join(DEFAULT)}; on request {', '.join(OPTIONAL)}"
)
parser.add_argument("--runs", type=int, default=3, help="runs to take the median of (3)")
parser.add_argument("--scale", type=float, default=1, help="a factor on the inputs' sizes (1)")
options = parser.parse_args()
if unknown := set(options.rows) - {*DEFAULT, *OPTIONAL}:
    parser.error(f"no such row: {', '.join(sorted(unknown))}")
if options.runs < 1 or not 0 < options.scale <= 1:
    parser.error("--runs is at least 1, and --scale is above 0 and at most 1")

# pip has compiled the peers, but an editable install may have no bytecode.
compileall.compile_dir(Path(ragpin.__file__).parent, quiet=1)
print(HEADER, flush=True)
agreed, home = True, Path.cwd()
for name in options.rows or DEFAULT:
    with tempfile.TemporaryDirectory(prefix="ragpin-speed-") as folder:
        os.chdir(folder)
        bench = Bench(options.runs, options.scale)
        import_module(f"benchmarks.speed.{name}").row(bench)
        agreed &= bench.agreed
        os.chdir(home)
raise SystemExit(0 if agreed else 1)
