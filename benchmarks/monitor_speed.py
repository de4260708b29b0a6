"""A million log rows with keyless measures: python -m benchmarks.monitor_speed"""

import os
import subprocess
import tempfile
import time
from pathlib import Path

import msgspec

from ragpin.commands.monitor import known_answers
from ragpin.monitor.example import example_log
from ragpin.pipeline.runner import Runner
from ragpin.project.layout import Project

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(
            ["ragpin", "init", folder, "--example", "--no-run"], check=True, capture_output=True
        )
        known, log = known_answers(Runner(Project(Path(folder)))), Path(folder, "log.jsonl")
        with log.open("wb") as file:
            file.writelines(
                msgspec.json.encode(row) + b"\n" for row in example_log(known, 40, 25_000, 0)
            )
        started = time.perf_counter()
        process = subprocess.Popen(["ragpin", "monitor", log], cwd=folder)
        usage = os.wait4(process.pid, 0)[2]
        seconds, gigabytes = time.perf_counter() - started, log.stat().st_size / 1e9
        print(f"{gigabytes:.1f} GB of log: {seconds:.0f} s, {usage.ru_maxrss / 1024:.0f} MB")
