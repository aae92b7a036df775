"""Running another program so that neither it, its children nor its temporary files outlive us.

A process cannot act on its own `kill -9`. So a small watchdog process holds a pipe from us, and
clears up when that pipe closes, whatever closed it. The watchdog is this file, run as a script.
"""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

_GRACE_SECONDS = 3  # between SIGTERM and SIGKILL


class Supervisor:
    """A private folder, and the programs started in its care. All end when the block does."""

    def __enter__(self) -> Self:
        from textcnn.errors import TextCNNError  # The watchdog runs without the package.

        if not hasattr(os, "killpg"):
            raise TextCNNError("This needs process groups, which Windows lacks. Run it in WSL.")
        self.folder = Path(tempfile.mkdtemp(prefix="textcnn-"))
        self._started: list[subprocess.Popen[bytes]] = []
        self._watchdog = subprocess.Popen(
            [sys.executable, "-I", "-S", __file__, self.folder],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            start_new_session=True,
        )
        return self

    def start(
        self, command: Sequence[str | Path], environment: Mapping[str, str], **options: Any
    ) -> "subprocess.Popen[bytes]":
        """Start `command` in a process group of its own, with its temporary files in the folder."""
        variables = {**environment, "TMPDIR": str(self.folder), "TEMP": str(self.folder)}
        process = subprocess.Popen(
            command, env=variables, stdin=subprocess.DEVNULL, start_new_session=True, **options
        )
        self._started.append(process)
        assert self._watchdog.stdin
        self._watchdog.stdin.write(b"%d\n" % process.pid)
        self._watchdog.stdin.flush()
        return process

    def __exit__(self, *_: object) -> None:
        assert self._watchdog.stdin
        self._watchdog.stdin.close()
        for process in (*self._started, self._watchdog):
            process.wait()


def _signalled(group: int, number: int) -> bool:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(group, number)
        return True
    return False


def _watch(folder: str) -> None:
    groups = [int(line) for line in sys.stdin]  # This waits until the pipe closes.
    groups = [group for group in groups if _signalled(group, signal.SIGTERM)]
    deadline = time.monotonic() + _GRACE_SECONDS
    while groups and time.monotonic() < deadline:
        time.sleep(0.05)
        groups = [group for group in groups if _signalled(group, 0)]
    for group in groups:
        _signalled(group, signal.SIGKILL)
    shutil.rmtree(folder, ignore_errors=True)


if __name__ == "__main__":
    _watch(sys.argv[1])
