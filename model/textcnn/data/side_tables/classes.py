"""Reading --classes: a table of the classes' names, with descriptions and examples if wanted."""

import re
from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import NamedTuple

from textcnn.base import limits
from textcnn.data.side_tables.headed import Places, open_headed, wrong_columns
from textcnn.data.source import Source
from textcnn.data.table import Row, cell_text
from textcnn.errors import DataError
from textcnn.labels.names import label_key

_HEADINGS = {
    "label": ("label", "labels", "class", "name", "类别", "分类", "标签", "名称", "类别名称"),
    "description": ("description", "描述", "说明", "定义"),
    "examples": ("examples", "example", "示例", "例子", "例句", "样例"),
}
_BETWEEN_EXAMPLES = re.compile(r"[\r\n|｜]+")


class DescribedClass(NamedTuple):
    name: str
    description: str = ""
    examples: tuple[str, ...] = ()


def read_classes(
    path: str | PathLike[str] | None, known: Sequence[str] = ()
) -> list[DescribedClass]:
    """A class may have several rows. One that is `known` keeps the spelling that it has there."""
    if not path:
        return []
    source = Source(Path(path))
    found: dict[str, DescribedClass] = {}
    with open_headed(source, _HEADINGS) as (table, places):
        places = {"label": 0} if len(table.columns) == 1 else places
        if "label" not in places:
            needs = (
                "A table of classes needs one called label, and may have description and examples."
            )
            raise wrong_columns(source, table, needs)
        for row in table.rows:
            read = _described(row, places)
            _check(read, f"Row {row.number} of {source.name}")
            if read.name and not read.name.startswith("```"):  # as a chat model ends a table
                earlier = found.get(label_key(read.name), DescribedClass(read.name))
                found[label_key(read.name)] = DescribedClass(
                    earlier.name,
                    earlier.description or read.description,
                    earlier.examples + read.examples,
                )
            if len(found) > limits.CLASSES:
                raise DataError(f"{path} is past the limit of {limits.CLASSES:,} classes.")
    if len(found) < 2:
        raise DataError(f"{path} names {len(found)} class(es). Give two or more, one on each row.")
    spelling = {label_key(name): name for name in known}
    return [one._replace(name=spelling.get(key, one.name)) for key, one in found.items()]


def descriptions_of(classes: Sequence[DescribedClass]) -> dict[str, str]:
    return {one.name: one.description for one in classes if one.description}


def _described(row: Row, places: Places) -> DescribedClass:
    cells = {role: row.cells[at] for role, at in places.items()}
    listed = cells.get("examples")
    if not isinstance(listed, list):
        listed = _BETWEEN_EXAMPLES.split(cell_text(listed))
    name, description, *examples = (
        cell_text(cell).strip() for cell in (cells["label"], cells.get("description"), *listed)
    )
    return DescribedClass(name, description, tuple(filter(None, examples)))


def _check(read: DescribedClass, place: str) -> None:
    if not read.name and (read.description or read.examples):
        raise DataError(f"{place} has no class name. Fill it in, or delete the row.")
    for what, text, most in (
        ("name", read.name, limits.LABEL_CHARACTERS),
        ("description", read.description, limits.DESCRIPTION_CHARACTERS),
    ):
        if len(text) > most:
            raise DataError(f"{place} has a {what} past the limit of {most:,} characters.")
