"""Asking a child process: a new one for each request, or one that stays."""

import json
import subprocess
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from ragpin.errors import UserError
from ragpin.external.settings import Request

STDERR_LINES = 15


class Child:
    def __init__(self, command: list[str], cwd: Path, timeout: float) -> None:
        self.command = command
        self.cwd = cwd
        self.timeout = timeout
        self._stderr = tempfile.TemporaryFile()  # noqa: SIM115
        self._process: subprocess.Popen[bytes] | None = None

    def diagnostics(self) -> str:
        self._stderr.seek(0)
        lines = self._stderr.read().decode(errors="replace").strip().splitlines()
        return "".join(f"\n  stderr: {line}" for line in lines[-STDERR_LINES:])

    def finish(self) -> None:
        """Give the process a moment to end in its own way."""
        if self._process and self._process.poll() is None:
            with suppress(subprocess.TimeoutExpired, OSError, ValueError):
                self._process.communicate(timeout=2)

    def close(self) -> None:
        """End the process and all that it started."""
        if self._process and self._process.poll() is None:
            with suppress(psutil.NoSuchProcess):
                for descendant in psutil.Process(self._process.pid).children(recursive=True):
                    with suppress(psutil.NoSuchProcess):
                        descendant.kill()
            self._process.kill()
            self._process.wait()

    def _start(self, arguments: list[str]) -> subprocess.Popen[bytes]:
        self._stderr.seek(0)
        self._stderr.truncate()
        try:
            self._process = subprocess.Popen(
                [*self.command, *arguments],
                cwd=self.cwd,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=self._stderr,
            )
        except (OSError, ValueError) as error:
            raise UserError(f"{self.command[0]} cannot be started: {error}. Check cmd.") from None
        return self._process

    @contextmanager
    def _deadline(self) -> Iterator[None]:
        expired = threading.Event()

        def expire() -> None:
            expired.set()
            self.close()

        timer = threading.Timer(self.timeout, expire)
        timer.start()
        try:
            yield
        finally:
            timer.cancel()
        if expired.is_set():
            raise UserError(f"it timed out after {self.timeout:g} s. Fix it, or raise its timeout.")


class OneShot(Child):
    def ask(self, request: Request) -> bytes:
        process = self._start(request.arguments or [])
        with self._deadline():
            reply, _ = process.communicate(
                None if request.arguments else json.dumps(request.fields).encode()
            )
        if process.returncode:
            raise UserError(f"it exited with status {process.returncode}.")
        return reply


class Resident(Child):
    """Gets a JSON object per line, and answers each with one line."""

    def ask(self, request: Request) -> bytes:
        process = self._process or self._start([])
        assert process.stdin and process.stdout
        with self._deadline():
            with suppress(BrokenPipeError):  # its status and stderr say more
                process.stdin.write(json.dumps(request.fields).encode() + b"\n")
                process.stdin.flush()
            if not (reply := process.stdout.readline()):
                process.wait()
        if not reply:
            raise UserError(f"it exited with status {process.returncode} before it replied.")
        return reply
