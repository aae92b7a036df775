"""The temporary file of an output, and clearing away those that a killed writer left."""

import hashlib
import sys
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

_SECONDS_TO_LOCK = 60  # An empty file that is younger may have a writer that is about to lock it.


@contextmanager
def partial_file(output: Path) -> Iterator[Path]:
    """A new file beside `output`, which is removed afterwards unless it has been moved."""
    stem = hashlib.sha256(bytes(output)).hexdigest()[:12]
    for earlier in output.parent.glob(f".{stem}-*.partial"):
        with suppress(OSError):  # Its writer is alive, or has just finished.
            _remove_if_abandoned(earlier)
    path = output.with_name(f".{stem}-{uuid.uuid4().hex}.partial")
    try:
        with path.open("xb") as held:
            with suppress(OSError):  # Where there are no locks, nobody can take it for abandoned.
                _lock(held)
            if sys.platform == "win32":  # There, an open file cannot be moved.
                held.close()
            yield path
    finally:
        path.unlink(missing_ok=True)


def _remove_if_abandoned(path: Path) -> None:
    status = path.stat()
    if status.st_size or time.time() - status.st_mtime > _SECONDS_TO_LOCK:
        with path.open("rb+") as file:
            _lock(file)
        path.unlink()


def _lock(file: IO[bytes]) -> None:
    """Windows needs none: it refuses to remove a file that is being written."""
    if sys.platform != "win32":
        import fcntl

        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
