"""Texts that have several fields, such as a title and a body.

Inside textcnn such a text is one string, with SEPARATOR between its fields. That is a space to the
tokeniser, so whatever does not care about fields can treat it as a plain text.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from textcnn.errors import DataError
from textcnn.text.text_lists import as_text_list, is_null

SEPARATOR = "\x1f"  # ASCII's unit separator
Text = str | Mapping[str, str | None]  # as a caller gives it


def join_fields(parts: Iterable[str]) -> str:
    return SEPARATOR.join(part.replace(SEPARATOR, " ") for part in parts)


def split_fields(text: str, count: int) -> list[str]:
    parts = text.split(SEPARATOR, count - 1)
    return parts + [""] * (count - len(parts))


def all_parts(texts: Sequence[str], count: int) -> Sequence[str]:
    """The fields of the first text, then those of the second, and so on."""
    return texts if count < 2 else [part for text in texts for part in split_fields(text, count)]


def readable(text: str) -> str:
    return text.replace(SEPARATOR, " | ")


def field_salt(field: int) -> np.uint32:
    """An n-gram's key XOR this is its key as a feature of that one field."""
    return np.uint32((field + 1) * 0x9E3779B1 & 0xFFFFFFFF)


def from_caller(text: Text, fields: Sequence[str], position: int) -> str:
    """Check that a caller's text has the model's fields, and no others."""
    remedy = f"The model's fields are {', '.join(fields)}. Give each by name; it may be empty."
    if isinstance(text, str) and text.count(SEPARATOR) == len(fields) - 1:
        return text
    if not isinstance(text, Mapping):
        raise DataError(f"Text {position} has no fields. {remedy}")
    if missing := [name for name in fields if name not in text]:
        raise DataError(f"Text {position} lacks the field '{missing[0]}'. {remedy}")
    if len(text) > len(fields):  # Its name is not repeated, since a server would log it.
        raise DataError(f"Text {position} has an unknown field. {remedy}")
    parts = ["" if is_null(text[name]) else text[name] for name in fields]
    if wrong := [name for name, x in zip(fields, parts, strict=True) if not isinstance(x, str)]:
        raise DataError(f"The field '{wrong[0]}' of text {position} is not a string.")
    return join_fields(map(str, parts))


def for_caller(text: str, fields: Sequence[str]) -> Text:
    """Undo `from_caller`."""
    return dict(zip(fields, split_fields(text, len(fields)), strict=True)) if fields else text


def plain_texts(texts: Iterable[Text], fields: Sequence[str]) -> list[str]:
    """A caller's texts as the strings that the core takes."""
    if not fields:
        return as_text_list(texts)
    frame: Any = texts
    if hasattr(frame, "iloc") and hasattr(frame, "columns"):
        records = frame.filter(fields).astype(object).fillna("").to_dict("records")
        frame = records or [{}] * len(frame)  # Without columns, pandas gives no rows.
    elif isinstance(frame, Mapping) and all(isinstance(x, str) for x in frame.values()):
        raise TypeError("Expected a list of texts, not the fields of one: write [fields].")
    return [from_caller(x, fields, at) for at, x in enumerate(as_text_list(frame))]


def with_field_count(text: str, count: int) -> str:
    """A logged text, for a model that may have more or fewer fields than the one that got it."""
    return join_fields(split_fields(text, count)) if count > 1 else text.replace(SEPARATOR, " ")
