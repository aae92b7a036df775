"""The one way into a user's file: tell its form from its content, and choose its columns."""

import dataclasses
import itertools
import re
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from textcnn import limits
from textcnn.data.columns import choose_columns, label_if_any
from textcnn.data.formats.decoding import TextFile
from textcnn.data.formats.delimited import read_delimited
from textcnn.data.formats.folders import read_folders
from textcnn.data.formats.lines import FASTTEXT_LABEL, read_fasttext, read_plain
from textcnn.data.formats.parquet import read_parquet
from textcnn.data.formats.records import read_json
from textcnn.data.formats.workbook import read_workbook
from textcnn.data.grid import SAMPLE_ROWS
from textcnn.data.table import Row, Source, Table, cell_text
from textcnn.errors import DataError

_JSON_START = re.compile(r'\s*(\{\s*["}]|\[\s*(\{|\[\s*["\[\d]|"[^"]*"\s*[,\]]\s*("|$)|\]\s*$))')


@dataclass(frozen=True)
class OpenTable:
    """A table with the positions of its text, label and time."""

    source: Source
    table: Table
    text: int
    label: int | None
    time: int | None

    @property
    def choice(self) -> dict[str, str]:
        roles = {"text": self.text, "label": self.label, "time": self.time}
        return {role: self.table.columns[at] for role, at in roles.items() if at is not None}

    @property
    def notes(self) -> list[str]:
        taken = ", ".join(f"{role} from column '{name}'" for role, name in self.choice.items())
        header = "" if self.table.has_header else " (no header)"
        return [f"{self.source.name}{header}: {taken}.", *self.table.notes]

    def with_any_label(self, known: Sequence[str]) -> "OpenTable":
        """With the label column, if the user named one or one holds `known` labels."""
        if self.label is not None:
            return self
        sample = list(itertools.islice(self.table.rows, SAMPLE_ROWS))
        self.table.rows = itertools.chain(sample, self.table.rows)
        return dataclasses.replace(self, label=label_if_any(self.table, sample, self.text, known))

    def text_of(self, row: Row) -> str:
        value = row.cells[self.text]
        if isinstance(value, list | dict):
            raise DataError(
                f"Row {row.number} of {self.source.name} has a list or an object in column "
                f"'{self.choice['text']}', where a text should be. Choose another with --text."
            )
        text = cell_text(value)
        if len(text) > limits.TEXT_CHARACTERS:
            raise DataError(
                f"The text in row {row.number} of {self.source.name} has {len(text):,} characters; "
                f"the limit is {limits.TEXT_CHARACTERS:,}. Shorten or split it."
            )
        return text


@contextmanager
def open_table(source: Source, *, need_label: bool) -> Iterator[OpenTable]:
    """Open any supported form. Where no label is needed, plain lines are a form too."""
    with ExitStack() as stack:
        try:
            table = _read(_on_disk(source, stack), source, need_label)
        except OSError as error:
            raise DataError(f"Cannot read {source.name}: {error.strerror or error}.") from error
        sample = list(itertools.islice(table.rows, SAMPLE_ROWS))
        table.rows = itertools.chain(sample, table.rows)
        yield OpenTable(
            source, table, *choose_columns(table, sample, source, need_label=need_label)
        )


def _on_disk(source: Source, stack: ExitStack) -> Path:
    """A path that can be read twice. A pipe is copied to a private temporary file."""
    path, stream = source.path, sys.stdin.buffer if str(source.path) == "-" else None
    if stream is None and (path.is_dir() or path.is_file()):
        _check_size(path.stat().st_size, source)
        return path
    pipe: BinaryIO = stream or stack.enter_context(path.open("rb"))
    copy = Path(stack.enter_context(tempfile.TemporaryDirectory())) / "input"
    with copy.open("wb") as file:
        while block := pipe.read(1 << 20):
            file.write(block)
            _check_size(file.tell(), source)
    return copy


def _check_size(size: int, source: Source) -> None:
    if size > limits.FILE_BYTES:
        limit = limits.FILE_BYTES // 10**9
        raise DataError(f"{source.name} is larger than the limit of {limit} GB. Split it.")


def _read(path: Path, source: Source, need_label: bool) -> Table:
    if path.is_dir():
        return read_folders(path)
    with path.open("rb") as binary:
        magic = binary.read(4)
    if magic in (b"PK\x03\x04", b"\xd0\xcf\x11\xe0"):
        return read_workbook(path, source)
    if magic == b"PAR1":
        return read_parquet(path, source.name)
    file, ending = TextFile(path, source.name), source.path.suffix.lower()
    with path.open(encoding=file.encoding, errors="replace") as text:
        start = text.read(10_000).strip()
    if _JSON_START.match(start) or (start and ending in (".json", ".jsonl")):
        return read_json(file, source)
    lines = [line for line in start.split("\n") if line.strip()]
    if sum(bool(FASTTEXT_LABEL.search(line)) for line in lines) > len(lines) / 2:
        return read_fasttext(file)
    maybe_plain = not need_label and not source.text and ending not in (".csv", ".tsv")
    return read_delimited(file, source, maybe_plain=maybe_plain) or read_plain(file)
