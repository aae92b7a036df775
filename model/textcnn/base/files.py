"""Writing outputs so that a reader, or a crash, never sees half of one."""

import errno
import json
import os
import shutil
import sys
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from textcnn.base.file_kinds import FileKind, kind_of
from textcnn.base.partial_files import partial_file
from textcnn.errors import TextCNNError

IN_USE = "If it is open in Excel or another program, close it there. Otherwise check your rights."
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def check_output(path: Path, kind: FileKind, *inputs: Path | None) -> None:
    """Refuse, before any work is done, to write `kind` over an input or another kind of file."""
    _check_writable(path)
    if not path.exists():
        return
    if any(source and source.exists() and path.samefile(source) for source in inputs):
        raise TextCNNError(f"{path} is also an input. Choose another name for the output.")
    if sys.platform == "win32":  # which refuses to replace a file that a program holds open
        try:
            path.open("rb+").close()
        except PermissionError:
            raise TextCNNError(f"Cannot replace {path}. {IN_USE}") from None
    if path.stat().st_size and (existing := kind_of(path)) is not kind:
        described = f"is {existing.value}" if existing else f"exists and is not {kind.value}"
        raise TextCNNError(
            f"{path} {described}, and would be replaced by {kind.value}. Choose another name for "
            "the output, or delete that file first."
        )


def _check_writable(path: Path) -> None:
    if path.exists() and not path.is_file():
        raise TextCNNError(f"Cannot write {path}: it is a folder or a device. Name a file.")
    folder = next(parent for parent in path.resolve().parents if parent.exists())
    if not folder.is_dir() or not os.access(folder, os.W_OK):
        raise TextCNNError(f"Cannot write {path}: {folder} is not a folder that you may write to.")


@contextmanager
def atomic_path(path: Path) -> Iterator[Path]:
    """Give a temporary path that replaces `path` only if the block finishes."""
    _check_writable(path)
    name = path
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with partial_file(path) as temporary:
            yield temporary
            with temporary.open("rb+") as file:
                os.fsync(file.fileno())
            if path.exists():
                shutil.copymode(path, temporary)
            try:
                temporary.replace(path)
            except PermissionError:
                raise TextCNNError(f"Cannot replace {name}. {IN_USE}") from None
    except OSError as error:
        if error.errno not in _NO_ROOM:
            raise
        raise TextCNNError(
            f"Cannot write {name}: {error.strerror}. Make room on its disk and in the folder for "
            "temporary files."
        ) from None


def write_bytes(path: Path, content: bytes) -> None:
    with atomic_path(path) as temporary:
        temporary.write_bytes(content)


def write_once(path: Path, content: str, mode: int = 0o644) -> str:
    """Of several writers at once, the first wins. Each gets what that one wrote."""
    if not path.exists():
        draft = path.with_name(f".{path.name}-{uuid.uuid4().hex}")
        try:
            draft.touch(mode)
            draft.write_text(content, "utf-8")
            with suppress(FileExistsError):
                os.link(draft, path)
        finally:
            draft.unlink(missing_ok=True)
    return path.read_text("utf-8")


def write_text(path: Path, content: str) -> None:
    write_bytes(path, content.encode("utf-8", "backslashreplace"))


def write_json(path: Path, value: Any) -> None:
    write_text(path, json.dumps(value, ensure_ascii=False, indent=2, allow_nan=False) + "\n")


def cache_folder() -> Path:
    """For what was fetched or computed once, and may be deleted at any time."""
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "textcnn")
