"""Writing columns as CSV or TSV, with a guard before any cell that a spreadsheet would run."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from textcnn.base.arrays import AnyArray
from textcnn.base.files import atomic_path
from textcnn.base.native import call, core
from textcnn.data.formulas import needs_guard
from textcnn.data.table import cell_text

# A list of cells, an Arrow array of strings without nulls, or a NumPy array of probabilities
Column = Any
# The bytes that a formula can start with in UTF-8: its marks, and any kind of white space
_MAY_START_FORMULA = np.isin(np.arange(256), [*range(33), *b"'=+-@\xc2\xe1\xe2\xe3\xef"])


def write_csv(path: Path, header: Sequence[str], parts: Iterable[memoryview]) -> None:
    """Write the header, and then `parts`, which come from `csv_lines`."""
    with atomic_path(path) as temporary, temporary.open("wb") as file:
        file.write("\ufeff".encode())  # Excel takes a file for UTF-8 only by this mark.
        file.write(csv_lines([[name] for name in header], path))
        file.writelines(parts)


def csv_lines(columns: Sequence[Column], path: Path) -> memoryview:
    """Encode rows for the file at `path`. The core does it, so threads can share the work."""
    (rows,) = set(map(len, columns))
    arrays: list[tuple[AnyArray, ...]] = [
        (np.ascontiguousarray(column, np.float64),)
        if isinstance(column, np.ndarray)
        else _text_arrays(column)
        for column in columns
    ]
    addresses = np.zeros((len(columns), 3), np.uintp)
    for place, own in enumerate(arrays):
        addresses[place, : len(own)] = [array.ctypes.data for array in own]
    text_bytes = sum(int(own[1][-1] - own[1][0]) for own in arrays if len(own) > 1)
    lines = np.empty(2 * text_bytes + 10 * rows * len(columns), np.uint8)
    separator = ord("\t" if path.suffix.lower() == ".tsv" else ",")
    size = np.zeros(1, np.int64)
    call(core.tools_csv_rows, addresses, len(columns), rows, separator, lines, size)
    return lines.data[: size[0]]


def _text_arrays(column: Column) -> tuple[AnyArray, ...]:
    """Return the cells' bytes, where each cell starts, and which cells need a guard."""
    if isinstance(column, list | tuple):
        texts = (cell if type(cell) is str else cell_text(cell) for cell in column)
        cells = [text.encode("utf-8", "backslashreplace") for text in texts]
        content = b"".join(cells)
        offsets = np.cumsum([0, *map(len, cells)], dtype=np.int32)
    else:
        _, starts, content = column.buffers()
        offsets = np.frombuffer(starts, np.int32, len(column) + 1, 4 * column.offset)
    values = np.frombuffer(content or b"", np.uint8)
    guards = np.zeros(len(column), np.uint8)
    filled = np.flatnonzero(np.diff(offsets))
    for row in filled[_MAY_START_FORMULA[values[offsets[filled]]]].tolist():
        guards[row] = needs_guard(values[offsets[row] : offsets[row + 1]].tobytes().decode())
    return values, offsets, guards
