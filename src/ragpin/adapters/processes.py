"""Asking a child process: a new one for each request, or one that stays."""

import json
import os
import signal
import subprocess
import sys
import tempfile
from abc import ABC, abstractmethod
from contextlib import suppress
from typing import IO

from ragpin.adapters.requests import Home, Request
from ragpin.calls.deadline import within
from ragpin.errors import UserError

STDERR_LINES = 15


class Child(ABC):
    def __init__(self, command: list[str], home: Home, timeout: float) -> None:
        self.command = command
        self.home = home
        self.timeout = timeout
        self._stderr = tempfile.TemporaryFile()  # noqa: SIM115
        self._process: subprocess.Popen[bytes] | None = None

    @abstractmethod
    def ask(self, request: Request) -> bytes: ...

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
        if (process := self._process) is None:
            return
        if sys.platform == "win32":
            subprocess.run(["taskkill", "/F", "/T", "/PID", str(process.pid)], capture_output=True)
        else:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
        process.wait()

    def _start(self, arguments: list[str], stdout: int | IO[bytes]) -> subprocess.Popen[bytes]:
        self._stderr.seek(0)
        self._stderr.truncate()
        try:
            self._process = subprocess.Popen(
                [*self.command, *arguments],
                cwd=self.home.root,
                env=os.environ | self.home.environment,
                stdin=subprocess.PIPE,
                stdout=stdout,
                stderr=self._stderr,
                start_new_session=True,  # so that its children can be ended with it
            )
        except (OSError, ValueError) as error:
            raise UserError(f"{self.command[0]} cannot be started: {error}. Check cmd.") from None
        return self._process


class OneShot(Child):
    def ask(self, request: Request) -> bytes:
        stdin = None if request.arguments else json.dumps(request.fields).encode()
        # A pipe would stay open for as long as any child that the command leaves behind.
        with tempfile.TemporaryFile() as stdout:
            process = self._start(request.arguments or [], stdout)
            within(self.timeout, lambda: process.communicate(stdin))
            if process.returncode:
                raise UserError(f"it exited with status {process.returncode}.")
            stdout.seek(0)
            return stdout.read()


class Resident(Child):
    """A process that gets a JSON object per line, and answers each with one line."""

    def ask(self, request: Request) -> bytes:
        process = self._process or self._start([], subprocess.PIPE)
        return within(self.timeout, lambda: self._exchange(process, request))

    def _exchange(self, process: subprocess.Popen[bytes], request: Request) -> bytes:
        assert process.stdin and process.stdout
        with suppress(BrokenPipeError):  # its status and stderr say more
            process.stdin.write(json.dumps(request.fields).encode() + b"\n")
            process.stdin.flush()
        if not (reply := process.stdout.readline()):
            raise UserError(f"it exited with status {process.wait()} before it replied.")
        return reply
