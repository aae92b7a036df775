"""The Arrow types of a workbook's columns, or of a JSON file's, for writing them as Parquet."""

import datetime
from typing import Any

import pyarrow as pa

from textcnn.data.reader import OpenTable
from textcnn.data.table import cell_text

# For a column whose cells are all of these kinds. The first that fits counts.
_TYPES = (
    ({"bool"}, pa.bool_()),
    ({"int", "long int"}, pa.int64()),
    ({"int", "float"}, pa.float64()),
    ({"date"}, pa.date32()),
    ({"date", "datetime"}, pa.timestamp("us")),
)


def as_array(cells: Any, kind: pa.DataType) -> pa.Array:
    if pa.types.is_timestamp(kind):  # A workbook gives midnight as a date.
        cells = [x and datetime.datetime.fromisoformat(x.isoformat()) for x in cells]
    if kind != pa.string():
        return pa.array([None if cell == "" else cell for cell in cells], kind)
    texts = [cell if cell is None or type(cell) is str else cell_text(cell) for cell in cells]
    try:
        return pa.array(texts, kind)
    except UnicodeEncodeError:  # JSON can hold half of a character.
        return pa.array([x and x.encode("utf-8", "backslashreplace") for x in texts], kind)


def types_in(opened: OpenTable) -> list[pa.DataType]:
    """A column keeps its type if all of its cells have the same. Any other becomes text."""
    if opened.plan.layout.container == "csv":
        return [pa.string()] * len(opened.table.columns)
    found: list[set[str]] = [set() for _ in opened.table.columns]
    for row in opened.table.rows:
        for kinds, cell in zip(found, row.cells, strict=True):
            if type(cell) is int and abs(cell) > 2**53:  # A float would lose digits of it.
                kinds.add("long int" if abs(cell) < 2**63 else "str")
            elif cell is not None and cell != "":
                kinds.add(type(cell).__name__)
    return [
        next((x for fits, x in _TYPES if kinds and kinds <= fits), pa.string()) for kinds in found
    ]
