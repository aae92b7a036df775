"""A side table's columns are found by their headings, each of which has a few spellings."""

import dataclasses
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

from textcnn.data.planning.layout import open_rows
from textcnn.data.source import Source
from textcnn.data.table import Table
from textcnn.errors import DataError
from textcnn.labels.names import label_key

Places = dict[str, int]  # for each role that the table has, its column


@contextmanager
def open_headed(
    source: Source, headings: Mapping[str, Sequence[str]]
) -> Iterator[tuple[Table, Places]]:
    """Of the headings of a role, an earlier one counts before a later one."""
    names = [name for spellings in headings.values() for name in spellings]
    with open_rows(dataclasses.replace(source, header_names=names)) as (_, table):
        keys = list(map(label_key, table.columns))
        places = {
            role: keys.index(name)
            for role, spellings in headings.items()
            for name in reversed(spellings)
            if name in keys
        }
        yield table, places


def wrong_columns(source: Source, table: Table, needs: str) -> DataError:
    return DataError(f"{source.name} has the columns {', '.join(table.columns[:10])}. {needs}")
