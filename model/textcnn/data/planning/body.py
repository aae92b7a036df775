"""The rows of data under a header, each with one cell for each column."""

import dataclasses
import functools
from collections import Counter
from collections.abc import Iterator

from textcnn.base import limits
from textcnn.data.column_names import names_a_column
from textcnn.data.planning.header import Header
from textcnn.data.source import Source
from textcnn.data.surveys import further_header_rows
from textcnn.data.table import Row, Table, cell_text, filled, is_blank
from textcnn.errors import DataError
from textcnn.labels.names import label_key


def under_header(grid: Table, header: Header, source: Source) -> Table:
    number = header.row.number
    names = [cell_text(cell).strip() for cell in header.row.cells]
    if not header.names_columns:
        widths = Counter(len(row.cells) for row in grid.sample if filled(row))
        names = [""] * widths.most_common(1)[0][0]
    elif not source.header_row and not any(names_a_column(x, source, whole=True) for x in names):
        grid.notes.append(
            f"Row {number} is taken as the header: {', '.join(names)[:80]}. If it is data, give "
            "--no-header."
        )
    if len(names) > limits.COLUMNS:
        raise DataError(
            f"{source.name} has {len(names):,} columns; the limit is {limits.COLUMNS:,}."
        )
    if titles := sum(bool(filled(row)) for row in grid.sample if row.number < number):
        grid.notes.append(f"{titles} title row(s) above row {number} are not data.")
    start = number + header.names_columns
    below = [row for row in grid.sample if row.number >= start and filled(row)]
    if further := further_header_rows(names, below):
        grid.notes.append(f"{further} more row(s) under row {number} are part of the header.")
        start = below[further - 1].number + 1
    return dataclasses.replace(
        grid,
        columns=[name or str(place) for place, name in enumerate(names, 1)],
        read=functools.partial(_even_rows, grid, start, names, source),
        header_row=number if header.names_columns else 0,
        unnamed=frozenset(at for at, name in enumerate(names) if header.names_columns and not name),
        body_start=start if grid.body_start and header.names_columns else grid.body_start,
    )


def _even_rows(grid: Table, start: int, names: list[str], source: Source) -> Iterator[Row]:
    width = len(names)
    keys = list(map(label_key, names))
    previous = blanks = repeats = first_broken = 0
    for number, cells in grid.rows:
        # A line of just "" is how a file of one column writes an empty text, so that is a row.
        if number < start or (cells != [""] and all(map(is_blank, cells))):
            continue
        if not all(map(is_blank, cells[width:])):
            raise DataError(
                f"Row {number} of {source.name} has {len(cells)} cells where the table has "
                f"{width}. Put double quotes around a text that contains the separator. If "
                "it is always the text that has it, name the separator and the text's column with "
                "--separator and --text."
            )
        blanks += number - previous - 1 if previous else 0
        previous = number
        if not first_broken and any(isinstance(x, str) and "\n" in x.strip() for x in cells):
            first_broken = number
        cells = cells[:width] + [""] * (width - len(cells))
        is_short = isinstance(cells[0], str) and len(cells[0]) <= len(names[0]) + 2
        if width > 1 and is_short and [label_key(cell_text(cell)) for cell in cells] == keys:
            repeats += 1
        else:
            yield Row(number, cells)
    remarks = (
        (blanks, f"{blanks} blank row(s) are not data."),
        (
            first_broken,
            f"Cells with a line break, first in row {first_broken}, are read as one text.",
        ),
        (repeats, f"{repeats} row(s) repeat the header and are not data."),
    )
    grid.notes.extend(remark for applies, remark in remarks if applies)
