"""Getting a file's content onto disk, where it can be read twice: from a pipe, or an archive."""

import bz2
import functools
import gzip
import lzma
import re
import sys
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path, PurePath
from typing import IO, Any

from textcnn.base import limits
from textcnn.data.formats.foreign import foreign_zip
from textcnn.data.source import Source
from textcnn.data.table import is_hidden
from textcnn.errors import DataError

_COMPRESSIONS: dict[bytes, Callable[[Path], Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh\d(1AY|\x17rE)": bz2.open,
    rb"\xfd7zXZ": lzma.open,
}
_WORKBOOK_MEMBERS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}
_DAMAGE = (EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, RuntimeError, OSError)


def on_disk(source: Source, stack: ExitStack) -> Path:
    """The path of the content, which keeps the ending that it had. `stack` removes any copy."""
    path = source.path
    if str(path) == "-":
        path = _private_copy(sys.stdin.buffer, "input", source, stack)
    elif path.is_dir():
        return path
    elif not path.is_file():
        path = _private_copy(stack.enter_context(path.open("rb")), path.name, source, stack)
    _check_size(path.stat().st_size, source)
    if (packed := _packed_content(path, stack, source.name)) is None:
        return path
    name, opener = packed
    try:  # Measured first, so that nothing too large is ever written.
        with opener() as content:
            for _ in _blocks(content, source):
                pass
    except _DAMAGE as error:
        raise DataError(
            f"{source.name} is an archive that cannot be unpacked ({error}). If it was cut short, "
            "copy it again; if it has a password, unpack it yourself."
        ) from error
    with opener() as content:
        return _private_copy(content, name, source, stack)


def _packed_content(
    path: Path, stack: ExitStack, name: str
) -> tuple[str, Callable[[], IO[bytes]]] | None:
    """The name of the one file that `path` holds, and how to open it. None for no archive."""
    with path.open("rb") as file:
        start = file.read(10)
    for signature, opener in _COMPRESSIONS.items():
        if re.match(signature, start):
            has_own_ending = path.suffix.lower() in (".gz", ".gzip", ".bz2", ".xz")
            return path.stem if has_own_ending else path.name, functools.partial(opener, path)
    if not start.startswith(b"PK"):
        return None
    try:
        archive = stack.enter_context(zipfile.ZipFile(path))
    except zipfile.BadZipFile:  # A text, or a damaged workbook, which its own reader reports.
        return None
    members = [
        member.filename
        for member in archive.infolist()
        if not member.is_dir() and not any(map(is_hidden, PurePath(member.filename).parts))
    ]
    if _WORKBOOK_MEMBERS & set(members):
        return None
    if len(members) != 1:
        raise foreign_zip(members, name)
    return members[0], functools.partial(archive.open, members[0])


def _private_copy(content: IO[bytes], name: str, source: Source, stack: ExitStack) -> Path:
    folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="textcnn-")))
    copy = folder / f"content{PurePath(name).suffix[:20]}"
    with copy.open("wb") as file:
        file.writelines(_blocks(content, source))
    return copy


def _blocks(content: IO[bytes], source: Source) -> Iterator[bytes]:
    size = line_size = 0
    while block := content.read(1 << 20):
        size += len(block)
        line_size = 0 if b"\n" in block or b"\r" in block else line_size + len(block)
        _check_size(size, source)
        if line_size > limits.WHOLE_FILE_BYTES:  # No form allows that, so stop early.
            limit = limits.WHOLE_FILE_BYTES // 10**6
            raise DataError(f"A line of {source.name} is larger than the limit of {limit} MB.")
        yield block


def _check_size(size: int, source: Source) -> None:
    if size > limits.FILE_BYTES:
        limit = limits.FILE_BYTES // 10**9
        raise DataError(
            f"{source.name}, unpacked, is larger than the limit of {limit} GB. Split it."
        )
