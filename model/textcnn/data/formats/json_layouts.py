"""Finding the records in a JSON or YAML document, however its author laid them out."""

from typing import Any

from textcnn.data.column_names import names_a_column
from textcnn.data.source import Source
from textcnn.data.table import names_a_split
from textcnn.errors import DataError


def parts_of(document: Any, source: Source) -> dict[str, Any]:
    """Each set of rows under its key, such as train and test. Most documents are just one."""
    is_one = not isinstance(document, dict) or _plain_records(document, source) is not None
    if is_one or not (keys := _parts(document)):
        return {"": document}
    if len(keys) > 1:
        return {key: document[key] for key in keys}
    return {key or keys[0]: part for key, part in parts_of(document[keys[0]], source).items()}


def records_in(part: Any, source: Source) -> tuple[list[Any], list[str]]:
    """Each record is an object, a list of cells or a text. They come with notes for the user."""
    document, *others = parts_of(part, source).values()
    if others or not isinstance(document, list | dict):
        raise DataError(f"{source.name} holds no one set of rows. Write a list of records.")
    if isinstance(document, list):
        return document, []
    if (records := _plain_records(document, source)) is not None:
        return records, []
    values = list(document.values())
    if len(values) > 1 and all(isinstance(value, dict) for value in values):
        is_record = any(names_a_column(key, source) for key in values[0])
        if is_record or all(key.isdecimal() for key in document):  # pandas' "index"
            return values, []
        return [{key: document[key].get(row) for key in document} for row in values[0]], []
    if values and all(map(_is_texts, values)):
        if len(values) == 1:
            return values[0], []
        if not any(names_a_column(key, source, whole=True) and key.isascii() for key in document):
            records = [{"text": text, "label": key} for key in document for text in document[key]]
            return records, ["Each key is read as a class, and its list as that class's texts."]
    if len(values) > 1 and all(isinstance(value, list) for value in values):
        sizes = ", ".join(f"{key[:40]} {len(value)}" for key, value in list(document.items())[:9])
        raise DataError(
            f"The columns of {source.name} differ in length ({sizes}). Make them equal."
        )
    return [document], []


def _plain_records(document: dict[str, Any], source: Source) -> list[Any] | None:
    if isinstance(document.get("text"), str) or {"annotations", "data"} <= document.keys():
        return [document]
    if isinstance(document.get("columns"), list) and isinstance(document.get("data"), list):
        return [document["columns"], *document["data"]]  # pandas' "split"
    if not _is_by_column(document, source):
        return None
    return [dict(zip(document, row, strict=True)) for row in zip(*document.values(), strict=True)]


def _is_texts(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(item, str) for item in value)


def _is_by_column(document: dict[str, Any], source: Source) -> bool:
    """Lists of one length are columns, unless nothing tells them from the texts of classes."""
    values = list(document.values())
    if not all(isinstance(value, list) for value in values) or len(set(map(len, values))) != 1:
        return False
    if all(map(names_a_split, document)) or all(map(_holds_records, values)):
        return False
    if any(names_a_column(key, source, whole=True) for key in document):
        return True
    return not all(_is_texts(value) and len(set(value)) > 0.9 * len(value) for value in values)


def _holds_records(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[0], dict | list)


def _parts(document: dict[str, Any]) -> list[str]:
    """The keys that each hold a set of rows, such as train and test."""
    direct = [
        key
        for key, value in document.items()
        if _holds_records(value) or (names_a_split(key) and isinstance(value, list | dict))
    ]
    if all(key.isdecimal() for key in document):
        return direct
    return direct or [
        key
        for key, value in document.items()
        if isinstance(value, dict) and "text" not in value and "0" not in value and _parts(value)
    ]
