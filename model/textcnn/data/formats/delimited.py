"""CSV and its relatives."""

import csv
import functools
import itertools
import re
from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

from textcnn.base import limits
from textcnn.data.formats.file import DataFile
from textcnn.data.formulas import without_guard
from textcnn.data.table import Row, Table
from textcnn.errors import DataError

USUAL = "\t,;|，；"
_STAND_IN = "\x1f"  # for a longer separator, or none, since the csv module takes one character


class Dialect(NamedTuple):
    separator: str | None  # None for a single column
    has_quotes: bool = True
    # With a stated separator: how many fields a line has, and which of them takes any surplus
    width: int = 0
    text: int | None = None


class QuoteError(DataError):
    pass


def read_delimited(file: DataFile, dialect: Dialect) -> Table:
    csv.field_size_limit(max(csv.field_size_limit(), limits.LINE_CHARACTERS))
    rows = _parsed if dialect.has_quotes else _split
    return Table(
        [],
        functools.partial(rows, file, dialect),
        body_start=1,
        file=file.path if dialect.has_quotes else None,
    )


def _split(file: DataFile, dialect: Dialect) -> Iterator[Row]:
    separator, _, width, text = dialect
    pattern = re.compile(
        "([ \t\u3000]+)" if separator == " " else f"({re.escape(separator or '')})"
    )
    for number, line in enumerate(file.lines(), 1):
        parts = pattern.split(line.strip() if separator == " " else line.rstrip("\n"))
        # Fields and separators alternate.
        if text is not None and (surplus := len(parts) - (2 * width - 1)) > 0:
            parts[2 * text : 2 * text + surplus + 1] = ["".join(parts[2 * text :][: surplus + 1])]
        if parts != [""]:
            yield Row(number, parts[::2])


def _parsed(file: DataFile, dialect: Dialect) -> Iterator[Row]:
    """Parse as CSV, but read a line literally where its quotes are part of the text.

    Scripts write tab-separated files without quoting, so a text that opens with a quotation mark
    would otherwise swallow the rows after it.
    """
    written = dialect.separator or _STAND_IN
    separator = written if len(written) == 1 else _STAND_IN
    lines = (line.replace(written, separator) for line in file.lines(newline=""))
    again = deque[str]()
    taken: list[str] = []

    def feed() -> Iterator[str]:
        while line := again.popleft() if again else next(lines, ""):
            taken.append(line)
            yield line

    # Typed by hand as `a, "b"`, a space after the separator is no part of the cell.
    first = next((line for line in itertools.islice(file.lines(), 30) if separator in line), "")
    spaced = 0 < first.count(separator) == first.count(f"{separator} ")
    reader = csv.reader(feed(), delimiter=separator, strict=True, skipinitialspace=spaced)
    rarely_quoted = written == "\t" or written not in USUAL + _STAND_IN
    has_stray_quotes = functools.cache(lambda: _has_stray_quotes(file, written))
    width = None
    for number in itertools.count(1):
        taken.clear()
        try:
            cells: list[str] | None = next(reader)
        except StopIteration:
            return
        except csv.Error:
            cells = None
        if rarely_quoted and len(taken) > 1 and (rows := _whole_rows(taken, separator, width)):
            if rows > 2 or has_stray_quotes():
                cells = None
        if cells is None:
            cells = taken[0].rstrip("\r\n").split(separator)
            if width not in (None, len(cells)) and dialect.text is None:
                raise QuoteError(
                    f"Row {number} of {file.name} has a double quote that is not closed. "
                    'Close it, and write a quote inside a quoted text as "".'
                )
            again.extendleft(reversed(taken[1:]))
            reader = csv.reader(feed(), reader.dialect)
        if (text := dialect.text) is not None and (surplus := len(cells) - dialect.width) > 0:
            if text == dialect.width - 1 or any(cells[dialect.width :]):
                cells[text : text + surplus + 1] = [written.join(cells[text : text + surplus + 1])]
        width = len(cells) if len(cells) > 1 else width
        yield Row(number, [without_guard(cell).replace(separator, written) for cell in cells])


def _whole_rows(lines: list[str], separator: str, width: int | None) -> int:
    """Return how many rows the lines would be without quoting, or 0 if any would be no row."""
    rows = [line.split(separator) for line in lines if line.strip()]
    are_even = set(map(len, rows)) == {width or max(len(rows[0]), 2)}
    return len(rows) * (len(rows) > 1 and are_even and all(cells[0] for cells in rows))


def _has_stray_quotes(file: DataFile, separator: str) -> bool:
    """Whether a quote stands inside a field and is not doubled, which no CSV writer leaves."""
    mark = re.escape(separator)
    stray = re.compile(rf'(?<!^)(?<!{mark})"(?!{mark}|$)')
    return any(stray.search(line.replace('""', "")) for line in file.lines() if '"' in line)
