"""What one label cell holds: a text, a list, or a labelling tool's object."""

import ast
import re
from contextlib import suppress
from typing import Any, NamedTuple

from textcnn.base import limits
from textcnn.data.surveys import answer_in
from textcnn.data.table import cell_text
from textcnn.errors import DataError
from textcnn.labels.tree import LEVEL

_CELL_CHARACTERS = 20 * limits.LABEL_CHARACTERS
_OBJECT_OR_NESTED_LIST = re.compile(r"""\s*(\[?\s*\{\s*["'][^"']*["']\s*:|\[\s*\[\s*["'\d])""")


class LabelCells(NamedTuple):
    """A row's labels as they stand in the file, before any text is split at a separator."""

    cells: tuple[str, ...] = ()
    is_list: bool = False  # Then each cell is one name, and no cell means that none applies.
    above: tuple[str, ...] = ()  # the levels of a tree that `cells` are under


def chosen_in(value: dict[str, Any]) -> list[Any] | None:
    """The labels in Label Studio's choices or taxonomy. Otherwise None."""
    chosen = value.get("choices", value.get("taxonomy"))
    if not isinstance(chosen, list):
        return None
    return [LEVEL.join(map(cell_text, x)) if isinstance(x, list) else x for x in chosen]


def _labels_in_object(value: Any) -> Any:
    """spaCy gives each class a 0 or a 1, or no classes at all to a text that is not labelled."""
    if not isinstance(value, dict):
        return value
    if all(score in (0, 1) for score in value.values()):
        return [name for name, score in value.items() if score] if value else None
    return value if (chosen := chosen_in(value)) is None else chosen


def _structure_in(cell: str) -> Any:
    """An object that a tool wrote into a CSV cell, as JSON or as Python prints it."""
    if _OBJECT_OR_NESTED_LIST.match(cell):
        for parse in (limits.parse_json, ast.literal_eval):
            with suppress(ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
                return parse(cell.strip())
    return cell


def label_cells_in(value: Any, row: int, name: str) -> LabelCells:
    if isinstance(value, str) and len(value) <= _CELL_CHARACTERS:
        if value.isalnum():  # Most are, and have nothing to look for.
            return LabelCells((value,), False)
        value = _structure_in(answer_in(value))
    if isinstance(value, list) and len(value) == 1 and isinstance(value[0], dict):
        value = value[0]
    if isinstance(value, dict):
        value = _labels_in_object(value.get("cats", value))
    is_list = isinstance(value, list | tuple | set | frozenset)
    items = value if is_list else [value]
    if any(isinstance(item, list | dict) for item in items):
        raise DataError(
            f"Row {row} of {name} has spans or an object where a label should be. Export labels "
            "of whole texts, or choose another column with --label."
        )
    cells = [cell_text(item).encode("utf-8", "replace").decode() for item in items]
    if (size := sum(map(len, cells))) > _CELL_CHARACTERS:
        raise too_long(size, row, name)
    return LabelCells(tuple(filter(str.strip, cells)), is_list)


def too_long(characters: int, row: int, name: str) -> DataError:
    return DataError(
        f"The label in row {row} of {name} has {characters:,} characters; the limit is "
        f"{limits.LABEL_CHARACTERS}. Choose the column of classes with --label."
    )
