"""Writing the user's rows back with our changes, keeping all of their file that its form allows."""

import itertools
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from textcnn.data.output.new_table import added_names, write_table
from textcnn.data.output.workbook_copy import copy_workbook, is_xlsx
from textcnn.data.table import Row, Table

ChangedRow = tuple[Row, Mapping[int, Any]]  # a row, and the new value for some of its columns


def write_copy(
    table: Table,
    new_columns: Sequence[str],
    rows: Iterable[ChangedRow],
    output: Path,
    new_rows: Sequence[dict[int, Any]] = (),
) -> list[str]:
    """Write every row of `table` with its changes. Gives notes on what could not be kept.

    Columns are counted as in `table`, followed by `new_columns`. A name in use gets a number.
    """
    added = added_names(table.columns, new_columns)
    if table.origin and output.suffix.lower() in (".xlsx", ".xlsm") and is_xlsx(table.origin.path):
        edits = ((row.number, values) for row, values in rows if values)
        return copy_workbook(table, added, edits, new_rows, output)

    def changed(row: Row, values: Mapping[int, Any]) -> list[Any]:
        cells = [*row.cells, *[None] * len(added)]
        for column, value in values.items():
            cells[column] = value
        return cells

    blank = Row(0, [""] * len(table.columns))
    everything = itertools.chain(rows, ((blank, values) for values in new_rows))
    sheet = table.origin.sheet if table.origin else None
    write_table(output, table.header + added, itertools.starmap(changed, everything), sheet)
    return losses(table, output)


def losses(table: Table, output: Path) -> list[str]:
    """Say what a new file with the rows of `table` does not keep."""
    if not table.origin:
        return []
    return [
        f"{output} has the values of the sheet '{table.origin.sheet}' alone. Other sheets, "
        "formulas, formats and links are kept only when an xlsx workbook is written as .xlsx."
    ]
