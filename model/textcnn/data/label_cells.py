"""Getting the one label out of a cell, which may also hold a list or a labelling tool's object."""

from typing import Any

from textcnn.base import limits
from textcnn.data.table import cell_text
from textcnn.errors import DataError


def label_in_cell(value: Any, row: int, name: str) -> str:
    if isinstance(value, dict) and isinstance(value.get("choices"), list):  # Label Studio
        value = value["choices"]
    if isinstance(value, list):
        if len(value) > 1:
            raise several_labels(row, name, ", ".join(map(cell_text, value)))
        value = value[0] if value else None
    if isinstance(value, list | dict):
        raise DataError(
            f"Row {row} of {name} has spans or an object where a label should be. Export one "
            "label for each text, or choose another column with --label."
        )
    label = cell_text(value)
    if len(label) > limits.LABEL_CHARACTERS:
        raise DataError(
            f"The label in row {row} of {name} has {len(label):,} characters; the limit is "
            f"{limits.LABEL_CHARACTERS}. Choose the column of classes with --label."
        )
    return label.encode("utf-8", "replace").decode()


def several_labels(row: int, name: str, labels: str) -> DataError:
    return DataError(
        f"Row {row} of {name} has several labels ({labels[:80]}). A model gives each text one "
        "label: keep the main one, or train one yes/no model for each label."
    )
