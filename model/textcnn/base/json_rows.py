"""Writing many JSON objects of one shape, from columns, without making a dict for each."""

import ctypes
import re
import uuid
from collections.abc import Mapping
from typing import Any

import numpy as np
import orjson

from textcnn.base.native import call, core

_MARK = uuid.uuid4().hex  # which no class name will have
_SLOT = re.compile(rf'(,"\w+":)?"{_MARK}(\??)(\w+)"'.encode())


def slot(column: str, *, optional: bool = False) -> Any:
    """Stands for the column's next value. An optional member is left out where that is null."""
    return f"{_MARK}{'?' * optional}{column}"


class RowForm:
    """
    >>> form = RowForm(orjson.dumps({"a": [slot("a"), slot("a")], "b": slot("b", optional=True)}))
    >>> bytes(form.filled(2, {"a": [1, 2, 3, 4], "b": [None, "x"]}))
    b'{"a":[1,2]}{"a":[3,4],"b":"x"}'
    """

    def __init__(self, example: bytes) -> None:
        """`example` is one row as compact JSON, with slots in it, and with whatever follows it."""
        self._columns: list[str] = []
        pieces: list[tuple[bytes, int, bool]] = []
        done = 0
        for found in _SLOT.finditer(example):
            key = found[1] or b""
            is_optional = bool(found[2])
            column = found[3].decode()
            before = example[done : found.start()]
            if column not in self._columns:
                self._columns.append(column)
            number = self._columns.index(column)
            if is_optional:
                pieces += [(before, -1, False), (key, number, True)]
            else:
                pieces.append((before + key, number, False))
            done = found.end()
        pieces.append((example[done:], -1, False))
        self._fixed = b"".join(text for text, _, _ in pieces)
        self._pieces = np.array([(len(text), *rest) for text, *rest in pieces], np.int32)

    def filled(self, count: int, columns: Mapping[str, Any]) -> memoryview:
        """A column is a list or an array, with a value for each of its slots in each row."""
        arrays = [_as_json(columns[name]) for name in self._columns]
        sizes = np.array([*map(len, arrays), 0], np.int64)  # The last gets that of the result.
        rows = np.empty(count * len(self._fixed) + sum(map(len, arrays)), np.uint8)
        given = (ctypes.c_char_p * len(arrays))(*arrays), sizes, len(arrays)
        form = self._fixed, self._pieces, len(self._pieces)
        call(core.tools_json_rows, *form, *given, count, rows, sizes[-1:])
        return rows.data[: sizes[-1]]


def _as_json(column: Any) -> bytes:
    flat = column.ravel() if isinstance(column, np.ndarray) else column
    return orjson.dumps(flat, option=orjson.OPT_SERIALIZE_NUMPY)
