"""The everyday commands, on the bundled example."""

from benchmarks.speed.pipeline import cold
from benchmarks.speed.runner import repro, run


def row(bench):
    run("ragpin", "init", "--example")
    run("git", "add", "--all")
    author = ["-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.com"]
    run("git", *author, "commit", "--no-gpg-sign", "--message", "The example")
    commands = {
        "cold `dvc repro`": cold,
        "no-op `dvc repro`": repro,
        "`ragpin gate`": lambda: run("ragpin", "gate"),
        "`ragpin --help`": lambda: run("ragpin", "--help"),
    }
    for name, timing in bench.race(commands).items():
        bench.report(f"Example: {name}", {"ragpin": timing})
