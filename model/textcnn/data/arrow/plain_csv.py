"""Having Arrow read a CSV file, for as long as it is so plain that our reader would agree."""

import functools
from collections.abc import Iterator
from typing import TextIO

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from textcnn.base import limits
from textcnn.data.formulas import without_guard
from textcnn.data.reader import OpenTable
from textcnn.data.table import Row
from textcnn.labels.names import label_key

_BLOCK_CHARACTERS = 1 << 19
_MOST_COLUMNS = 200  # for the pattern that checks the rows
_NO_SEPARATOR = "\x1f"


def plain_csv_batches(opened: OpenTable) -> Iterator[pa.RecordBatch | None]:
    """Arrow reads blocks that are beyond doubt. None says that the next is for our own reader."""
    table = opened.table
    layout = opened.plan.layout
    assert table.file
    assert table.body_start
    names = list(map(str, range(len(table.columns))))
    if layout.separator not in (None, *",;|\t") or len(names) > _MOST_COLUMNS or not table.sample:
        yield None
        return
    separator = layout.separator or _NO_SEPARATOR
    pattern = _plain_rows(separator, len(names))
    options = {
        "read_options": pa.csv.ReadOptions(
            column_names=names, use_threads=False, block_size=1 << 26
        ),
        "parse_options": pa.csv.ParseOptions(delimiter=separator, newlines_in_values=True),
        "convert_options": pa.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
    }
    expected = table.sample[:20]
    with table.file.open(encoding=layout.encoding, newline="") as file:
        try:
            for _ in range(table.body_start - 1):
                file.readline()
            while block := _whole_rows(file):
                content = pa.scalar(block.removeprefix("\ufeff"))
                if not pc.match_substring_regex(content, pattern).as_py():
                    break
                batch = pa.csv.read_csv(
                    pa.BufferReader(content.as_buffer()), **options
                ).to_batches()[0]
                if _needs_care(batch, table.columns) or not _starts_with(
                    batch, expected, table.body_start
                ):
                    break
                expected = []
                yield pa.record_batch(list(map(_without_guards, batch.columns)), names)
            else:
                return
        except (UnicodeError, pa.ArrowInvalid):
            pass  # Our own reader will name the fault, and its row.
    yield None


def _whole_rows(file: TextIO) -> str:
    """A block that ends outside of quotes, unless they stay open for long."""
    lines = [file.read(_BLOCK_CHARACTERS) + file.readline(limits.TEXT_CHARACTERS)]
    quotes = lines[0].count('"')
    while quotes % 2 and len(lines) < 100 and (line := file.readline(_BLOCK_CHARACTERS // 100)):
        lines.append(line)
        quotes += line.count('"')
    is_last = len(lines[0]) < _BLOCK_CHARACTERS
    block = "".join(lines)
    return block.rstrip("\r\n") + "\n" if is_last and block else block


def _plain_rows(separator: str, width: int) -> str:
    """Rows of `width` cells, quoted as RFC 4180 has it. With tabs, a cell must keep to its line."""
    mark = rf"\x{ord(separator):02x}"
    never = r'"\x00\x{feff}'
    inside = never + r"\r\n" * (separator == "\t")
    cell = rf'(?:"(?:[^{inside}]|"")*"|[^{never}\r\n{mark}]{"*" if width > 1 else "+"})'
    return rf"^(?:{cell}(?:{mark}{cell}){{{width - 1}}}\r?\n)*$"


def _without_guards(column: pa.Array) -> pa.Array:
    if not (guarded := pc.starts_with(column, "'")).true_count:
        return column
    cells = map(without_guard, column.filter(guarded).to_pylist())
    return pc.replace_with_mask(column, guarded, pa.array(cells, pa.string()))


def _starts_with(batch: pa.RecordBatch, rows: list[Row], first_number: int | None) -> bool:
    """Whether Arrow begins at the same row as we do, and sees no spaces that we would skip."""
    start = batch.slice(0, len(rows))
    cells = zip(*(_without_guards(column).to_pylist() for column in start.columns), strict=True)
    return [Row(at, list(x)) for at, x in enumerate(cells, first_number or 1)] == rows[: len(start)]


def _needs_care(batch: pa.RecordBatch, header: list[str]) -> bool:
    """Whether a row may be blank, or repeat the header. Such a row is no data."""
    for at, name in enumerate(header):
        lengths = pc.utf8_length(pc.utf8_trim_whitespace(batch.column(at)))
        batch = batch.filter(pc.less_equal(lengths, len(name) + 2))
    starts = pc.unique(batch.column(0)).to_pylist()
    return are_blank(batch).true_count > 0 or label_key(header[0]) in map(label_key, starts)


def are_blank(batch: pa.RecordBatch) -> pa.Array:
    """For each row, whether all of its cells are null or white space."""
    blanks = (
        pc.equal(pc.utf8_trim_whitespace(x), "").fill_null(True)
        if pa.types.is_string(x.type) or pa.types.is_large_string(x.type)
        else x.is_null(nan_is_null=True)
        for x in batch.columns
    )
    return functools.reduce(pc.and_, blanks)
