"""Writing outputs so that a reader, or a crash, never sees half of one."""

import json
import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from textcnn.errors import TextCNNError


def check_output(path: Path, *inputs: Path | None) -> None:
    """Refuse, before any work is done, an output that is an input or that cannot be written."""
    if path.exists() and not path.is_file():
        raise TextCNNError(f"Cannot write {path}: it is a folder or a device. Name a file.")
    for source in inputs:
        if source and source.exists() and path.exists() and path.samefile(source):
            raise TextCNNError(f"{path} is also an input. Choose another name for the output.")
    folder = next(parent for parent in path.resolve().parents if parent.exists())
    if not folder.is_dir() or not os.access(folder, os.W_OK):
        raise TextCNNError(f"Cannot write {path}: {folder} is not a folder that you may write to.")


@contextmanager
def atomic_path(path: Path) -> Iterator[Path]:
    """Give a temporary path that replaces `path` only if the block finishes."""
    check_output(path)
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        yield temporary
        with temporary.open("rb+") as file:
            os.fsync(file.fileno())
        if path.exists():
            shutil.copymode(path, temporary)
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def write_bytes(path: Path, content: bytes) -> None:
    with atomic_path(path) as temporary:
        temporary.write_bytes(content)


def write_text(path: Path, content: str) -> None:
    write_bytes(path, content.encode("utf-8", "backslashreplace"))


def write_json(path: Path, value: Any) -> None:
    write_text(path, json.dumps(value, ensure_ascii=False, indent=2, allow_nan=False) + "\n")
