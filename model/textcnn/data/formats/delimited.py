"""CSV and its relatives."""

import csv
import itertools
import re
from collections import Counter, deque
from collections.abc import Iterator
from contextlib import suppress

from textcnn.base import limits
from textcnn.data.columns import names_a_column, text_column_among
from textcnn.data.formats.decoding import TextFile
from textcnn.data.formats.separators import USUAL, WELL_KNOWN, possible_separators, stated_separator
from textcnn.data.formulas import without_guard
from textcnn.data.grid import named_header, table_from_grid
from textcnn.data.table import Row, Source, Table
from textcnn.errors import DataError

_ONE_CHARACTER = "\x1f"  # stands for a longer separator, since the csv module takes only one
_SAMPLE_ROWS = 300


def read_delimited(file: TextFile, source: Source, *, maybe_plain: bool) -> Table | None:
    """The table in `file`. With `maybe_plain`, None unless it clearly is one: prose has commas."""
    csv.field_size_limit(max(csv.field_size_limit(), limits.LINE_CHARACTERS))
    if source.separator is not None:
        separator = stated_separator(source.separator)
        quotable = len(separator) == 1 and separator in USUAL
        rows = _records(file, separator) if quotable else _split_lines(file, separator, source)
        return table_from_grid(rows, source)
    best, best_score = None, (0, 0.0)
    lines = list(itertools.islice(filter(str.strip, file.lines()), _SAMPLE_ROWS))
    for separator in possible_separators([line[:5_000] for line in lines]):
        sample = _sample(file, separator)
        header = named_header(sample, source, whole=maybe_plain)
        widths = Counter(len(row.cells) for row in sample)
        width, count = widths.most_common(1)[0] if sample else (0, 0)
        agreeing = count / len(sample) if width > 1 else 0.0
        if header is not None and len(sample[header].cells) > 1:
            score = 2, agreeing
        elif header is not None:
            score = 1, 0.0  # One named column, which any separator agrees with.
        elif agreeing >= 0.6 and (
            not maybe_plain or (separator in ("\t", *WELL_KNOWN) and agreeing > 0.8)
        ):
            score = 0, agreeing + 0.1 * (separator == "\t")
        else:
            continue
        if score > best_score:
            best, best_score = separator, score
    if best is None and maybe_plain:
        return None
    if best is None or best_score[0] == 1:
        return table_from_grid(_records(file, _ONE_CHARACTER), source)
    table = table_from_grid(_records(file, best), source)
    if best not in USUAL:
        table.notes.insert(0, f"The fields are parted by {best!r}.")
    return table


def _split_lines(file: TextFile, separator: str, source: Source) -> Iterator[Row]:
    """For a separator that texts may hold too, such as a space: the text takes the surplus."""
    pattern = re.compile("([ \t\u3000]+)" if separator == " " else f"({re.escape(separator)})")

    def split() -> Iterator[Row]:  # Fields and separators alternate.
        lines = (line.strip() if separator == " " else line.rstrip("\n") for line in file.lines())
        return (Row(number, pattern.split(line)) for number, line in enumerate(lines, 1) if line)

    sample = [Row(number, parts[::2]) for number, parts in itertools.islice(split(), _SAMPLE_ROWS)]
    if sample and all(len(row.cells) == 1 for row in sample):
        raise DataError(
            f"No line of {file.name} has the separator {separator!r}. Check --separator."
        )
    width, text = _layout(sample, source, by_count=separator != " ") if sample else (1, 0)
    for number, parts in split():
        if text is not None and (surplus := len(parts) - (2 * width - 1)) > 0:
            parts[2 * text : 2 * text + surplus + 1] = ["".join(parts[2 * text :][: surplus + 1])]
        yield Row(number, parts[::2])


def _layout(sample: list[Row], source: Source, *, by_count: bool) -> tuple[int, int | None]:
    """How many fields a line has, and which is the text, if that can be told."""
    header = named_header(sample[:1], source, whole=True)
    names = sample[0].cells
    if header is not None and all(names_a_column(name, source) for name in names[-2:]):
        return len(names), text_column_among(names, source)
    text, *others = (
        max((int(name) for name in source.asked(role) if name.isdecimal()), default=0)
        for role in ("text", "label", "time")
    )
    fewest = min(len(row.cells) for row in sample if len(row.cells) > 1)
    width = max(text, *others, fewest if by_count else 2)
    if text or width > 2:
        return width, text - 1 if text else None
    if others[0]:
        return width, 2 - others[0]
    first, last = ({row.cells[at] for row in sample} for at in (0, -1))
    return width, int(len(first) <= len(last))  # The labels are at the end that varies less.


def _sample(file: TextFile, separator: str) -> list[Row]:
    rows: list[Row] = []
    with suppress(_QuoteError):
        records = (row for row in _records(file, separator) if "".join(row.cells).strip())
        rows.extend(itertools.islice(records, _SAMPLE_ROWS))
    return rows


class _QuoteError(DataError):
    pass


def _records(file: TextFile, separator: str) -> Iterator[Row]:
    if len(separator) > 1:
        for number, cells in _parsed(file, _ONE_CHARACTER, separator):
            yield Row(number, [cell.replace(_ONE_CHARACTER, separator) for cell in cells])
    else:
        yield from _parsed(file, separator, separator)


def _parsed(file: TextFile, separator: str, written: str) -> Iterator[Row]:
    """Parse as CSV, but read a line literally where its quotes are part of the text.

    Scripts write tab-separated files without quoting, so a text that opens with a quotation mark
    would otherwise swallow the rows after it.
    """
    lines, again = (line.replace(written, separator) for line in file.lines()), deque[str]()
    taken: list[str] = []

    def feed() -> Iterator[str]:
        while line := again.popleft() if again else next(lines, ""):
            taken.append(line)
            yield line

    # Typed by hand as `a, "b"`, a space after the separator is no part of the cell.
    first = next((line for line in itertools.islice(file.lines(), 30) if separator in line), "")
    spaced = 0 < first.count(separator) == first.count(f"{separator} ")
    reader = csv.reader(feed(), delimiter=separator, strict=True, skipinitialspace=spaced)
    width, rarely_quoted = (
        None,
        written == "\t" or (written not in USUAL and written != _ONE_CHARACTER),
    )
    for number in itertools.count(1):
        taken.clear()
        try:
            cells: list[str] | None = next(reader)
        except StopIteration:
            return
        except csv.Error:
            cells = None
        if rarely_quoted and len(taken) > 1 and _are_whole_rows(taken, separator, width):
            cells = None
        if cells is None:
            cells = taken[0].rstrip("\n").split(separator)
            if width not in (None, len(cells)):
                raise _QuoteError(
                    f"Row {number} of {file.name} has a double quote that is not closed. "
                    'Close it, and write a quote inside a quoted text as "".'
                )
            again.extendleft(reversed(taken[1:]))
            reader = csv.reader(feed(), reader.dialect)
        width = len(cells) if len(cells) > 1 else width
        yield Row(number, list(map(without_guard, cells)))


def _are_whole_rows(lines: list[str], separator: str, width: int | None) -> bool:
    widths = [line.count(separator) + 1 for line in lines if line.strip()]
    return len(widths) > 1 and set(widths) == {width or max(widths[0], 2)}
