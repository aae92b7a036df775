"""CSV and its relatives."""

import csv
import itertools
from collections import Counter, deque
from collections.abc import Iterator
from contextlib import suppress

from textcnn import limits
from textcnn.data.formats.decoding import TextFile
from textcnn.data.formulas import without_guard
from textcnn.data.grid import named_header, table_from_grid
from textcnn.data.table import Row, Source, Table
from textcnn.errors import DataError

_SEPARATORS = "\t,;|，；"
_SAMPLE_ROWS = 300


def read_delimited(file: TextFile, source: Source, *, maybe_plain: bool) -> Table | None:
    """The table in `file`. With `maybe_plain`, None unless it clearly is one: prose has commas."""
    csv.field_size_limit(max(csv.field_size_limit(), limits.LINE_CHARACTERS))
    best, best_score = None, (0, 0.0)
    for separator in _SEPARATORS:
        sample = _sample(file, separator)
        header = named_header(sample, source, whole=maybe_plain)
        widths = Counter(len(row.cells) for row in sample)
        width, count = widths.most_common(1)[0] if sample else (0, 0)
        agreeing = count / len(sample) if width > 1 else 0.0
        if header is not None and len(sample[header].cells) > 1:
            score = 2, agreeing
        elif header is not None:
            score = 1, 0.0  # One named column, which any separator agrees with.
        elif agreeing >= 0.6 and (not maybe_plain or (separator == "\t" and agreeing > 0.9)):
            score = 0, agreeing + 0.1 * (separator == "\t")
        else:
            continue
        if score > best_score:
            best, best_score = separator, score
    if best is None and maybe_plain:
        return None
    if best is None or best_score[0] == 1:
        return table_from_grid(_records(file, "\x1f"), source)
    return table_from_grid(_records(file, best), source)


def _sample(file: TextFile, separator: str) -> list[Row]:
    rows: list[Row] = []
    with suppress(_QuoteError):
        records = (row for row in _records(file, separator) if "".join(row.cells).strip())
        rows.extend(itertools.islice(records, _SAMPLE_ROWS))
    return rows


class _QuoteError(DataError):
    pass


def _records(file: TextFile, separator: str) -> Iterator[Row]:
    """Parse as CSV, but read a line literally where its quotes are part of the text.

    Scripts write tab-separated files without quoting, so a text that opens with a quotation mark
    would otherwise swallow the rows after it.
    """
    lines, again = file.lines(), deque[str]()
    taken: list[str] = []

    def feed() -> Iterator[str]:
        while line := again.popleft() if again else next(lines, ""):
            taken.append(line)
            yield line

    # Typed by hand as `a, "b"`, a space after the separator is no part of the cell.
    first = next((line for line in itertools.islice(file.lines(), 30) if separator in line), "")
    spaced = 0 < first.count(separator) == first.count(f"{separator} ")
    reader = csv.reader(feed(), delimiter=separator, strict=True, skipinitialspace=spaced)
    width = None
    for number in itertools.count(1):
        taken.clear()
        try:
            cells: list[str] | None = next(reader)
        except StopIteration:
            return
        except csv.Error:
            cells = None
        if separator == "\t" and len(taken) > 1 and _are_whole_rows(taken, width):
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


def _are_whole_rows(lines: list[str], width: int | None) -> bool:
    widths = [line.count("\t") + 1 for line in lines if line.strip()]
    return len(widths) > 1 and set(widths) == {width or max(widths[0], 2)}
