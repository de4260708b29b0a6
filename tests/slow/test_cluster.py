"""A real Dask scheduler and two worker processes, on loopback."""

import contextlib
import shutil
import subprocess
import sys
import time

import pytest

from support import facts, free_port, write_files

pytestmark = pytest.mark.slow


@contextlib.contextmanager
def cluster(folder):
    from distributed import Client

    address, dask = f"tcp://127.0.0.1:{free_port()}", [sys.executable, "-m", "dask"]
    quiet = ["--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    worker = [*dask, "worker", address, "--host", "127.0.0.1", "--no-nanny", "--nthreads", "1"]
    commands = [[*dask, "scheduler", "--host", address, *quiet], worker + quiet, worker + quiet]
    processes = [subprocess.Popen(it, cwd=folder, stderr=subprocess.DEVNULL) for it in commands]
    try:
        with Client(address, timeout=60, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=60)
            yield address, client, processes[1:]
    finally:
        for process in processes:
            process.kill()
            process.wait()


def outputs(repo):
    return {it: it.read_bytes() for it in (repo / "data/build").rglob("*") if it.is_file()}


def test_results_equal_the_local_ones_even_when_a_worker_is_killed(repo, tmp_path, monkeypatch):
    pages = {f"{name}.html": f"<p>{text * 4}</p>" for name, text in facts(160)[0].items()}
    write_files(repo / "data/corpus", pages)
    repo.set(index__kind="hybrid")
    repo.stages()
    local, results = outputs(repo), repo.files()
    shutil.rmtree(repo / ".ragpin")
    shutil.rmtree(repo / "data/build")

    (elsewhere := tmp_path / "workers").mkdir()
    with cluster(elsewhere) as (address, client, workers):
        monkeypatch.setenv("RAGPIN_SCHEDULER", address)
        repo.stages(until="chunk")
        with subprocess.Popen(["ragpin", "stage", "index"], cwd=repo.root) as stage:
            while min(map(len, client.processing().values())) < 1 or not any(
                client.has_what().values()
            ):
                assert stage.poll() is None, "the stage ended before both workers had work"
                time.sleep(0.02)
            workers[0].kill()
        assert stage.returncode == 0
        repo.stages()
        assert len(client.nthreads()) == 1
    assert outputs(repo) == local
    assert repo.files() == results


def test_an_unreachable_scheduler_is_a_clear_error(repo, monkeypatch):
    monkeypatch.setenv("RAGPIN_SCHEDULER", f"tcp://127.0.0.1:{free_port()}")
    assert "no Dask scheduler answers" in repo.ragpin("stage", "retrieve", expect=2).stderr
