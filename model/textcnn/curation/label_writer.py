"""Writing labels into a copy of the user's table, the way that the table writes them."""

import dataclasses
from collections.abc import Sequence
from typing import Any

from textcnn.data.label_columns import FlagColumns, FlagList, LabelColumns
from textcnn.data.reader import OpenTable
from textcnn.data.table import Row, Table
from textcnn.labels.names import ClassNames, label_key, names_of
from textcnn.labels.tree import LEVEL, steps_of


class LabelWriter:
    """Gives the cells for some labels: as numbers, a list or 0 and 1, if the file has them so."""

    def __init__(self, opened: OpenTable, rows: list[Row], labels: Sequence[str]) -> None:
        current = opened.plan.labels
        columns = current.columns if current.columns.places else None
        width = len(opened.table.columns)
        self.new_columns = [] if columns else ["label"]
        if isinstance(columns, FlagColumns):
            keys = set(map(label_key, columns.names))
            self.new_columns = [name for name in labels if label_key(name) not in keys]
            places = (*columns.places, *range(width, width + len(self.new_columns)))
            columns = FlagColumns(places, (*columns.names, *self.new_columns))
        self._columns = columns or LabelColumns((width,), ("label",))
        self._syntax = current.syntax
        self._codes = {label_key(name): code for code, name in current.numbered.items()}
        # A cell that is no text, such as a number or a list, for each label that has had one
        self._typed: dict[ClassNames, Any] = {}
        for row, label in zip(rows, map(opened.label_of, rows), strict=True):
            if columns and len(columns.places) == 1 and label is not None:
                if not isinstance(cell := row.cells[columns.places[0]], str):
                    self._typed[names_of(label)] = cell
        self._as_lists = any(isinstance(cell, list) for cell in self._typed.values())

    def cells(self, names: ClassNames) -> dict[int, Any]:
        if (typed := self._typed.get(tuple(sorted(names)))) is not None:
            return {self._columns.places[0]: typed}
        coded = [
            LEVEL.join(self._codes.get(label_key(x), x) for x in steps_of(name)) for name in names
        ]
        if self._as_lists and not isinstance(self._columns, FlagList):
            return {self._columns.places[0]: coded}
        return self._columns.cells(coded, self._syntax)


def with_named_columns(opened: OpenTable, fields: Sequence[str]) -> Table:
    """A copy has a header, so a table without one needs names for its text and its label."""
    table = opened.table
    if table.has_header:
        return table
    names = dict(zip(opened.plan.texts, fields or ["text"], strict=True))
    if len(places := opened.plan.labels.columns.places) == 1:
        names[places[0]] = "label"
    columns = [names.get(at, name) for at, name in enumerate(table.columns)]
    return dataclasses.replace(table, columns=columns)
