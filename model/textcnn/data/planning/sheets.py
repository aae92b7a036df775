"""Choosing among the sheets of a workbook, the tables of a page, or the keys of a JSON file."""

import re
from collections.abc import Mapping, Sequence
from itertools import takewhile

from textcnn.data.column_names import names_a_column
from textcnn.data.planning.header import named_header
from textcnn.data.source import Source
from textcnn.data.table import Part, Row, Table, cell_text, filled, is_about_the_data, names_a_split
from textcnn.errors import DataError
from textcnn.labels.names import label_key

_NUMBERED = re.compile(r"^\d|\d$|^[一二三四五六七八九十]+[月期批]|^第")  # as in Sheet1 and 三月


def choose_part(
    parts: Sequence[Part], source: Source, *, need_label: bool
) -> tuple[str | None, Table]:
    """The part that was asked for, or the one that looks like the data, with its name."""
    names = ", ".join(part.name[:40] for part in parts[:40])
    offer = f"Its parts are {names}: choose one with --sheet."
    if source.sheet is not None:
        numbered = {str(number): part for number, part in enumerate(parts, 1)}
        asked = (numbered | {label_key(x.name): x for x in parts}).get(label_key(source.sheet))
        if not asked:
            raise DataError(f"{source.name} has no sheet or key '{source.sheet}'. {offer}")
        parts = [asked._replace(visible=True)]
    tables = {x.name: table for x in parts if x.visible and (table := x.read()).sample}
    if not tables:
        raise DataError(f"{source.name} is empty.")
    of_data = {name: table for name, table in tables.items() if not is_about_the_data(name)}
    if need_label and _are_classes(of_data):
        return None, _joined_classes(of_data, source)
    scores = {name: _likeness(table, source) for name, table in tables.items()}
    best, *equals = [name for name, score in scores.items() if score == max(scores.values())]
    largest = max(len(table.sample) for table in tables.values())
    if equals or largest > 10 * len(tables[best].sample) + 30:
        raise DataError(f"More than one part of {source.name} could hold the data. {offer}")
    if names != best[:40]:
        tables[best].notes.insert(
            0, f"Read the {'sheet' if tables[best].origin else 'part'} '{best}'."
        )
    return best, tables[best]


def _likeness(table: Table, source: Source) -> tuple[int, bool]:
    """How much a sheet looks like the data: known column names, then many rows of several cells."""
    if not table.origin:  # Each key of a JSON file is as likely as the next.
        return 0, False
    at = named_header(table.sample, source)
    names = [] if at is None else table.sample[at].cells
    known = sum(names_a_column(cell_text(name), source) for name in names)
    return min(known, 2), known >= 2 or sum(filled(row) > 1 for row in table.sample) >= 10


def _are_classes(tables: Mapping[str, Table]) -> bool:
    """Sheets that each hold texts alone, and whose names are not numbers, dates or splits."""
    return len(tables) > 1 and all(
        table.origin
        and not (names_a_split(name) or _NUMBERED.search(name))
        and all(len(row.cells) == 1 for row in table.sample)
        for name, table in tables.items()
    )


def _joined_classes(tables: Mapping[str, Table], source: Source) -> Table:
    """A header is a row that all the sheets begin with, or one that is a usual name."""
    shared = sum(
        1 for _ in takewhile(_are_alike, zip(*(x.sample for x in tables.values()), strict=False))
    )
    pairs = [
        (row.cells[0], name)
        for name, table in tables.items()
        for at, row in enumerate(table.rows)
        if at >= shared and (at or not names_a_column(cell_text(row.cells[0]), source, whole=True))
    ]
    table = Table.of(["text", "label"], pairs)
    table.notes.append("Each sheet is read as a class, and each of its rows as a text.")
    return table


def _are_alike(rows: Sequence[Row]) -> bool:
    return all(row.cells == rows[0].cells for row in rows)
