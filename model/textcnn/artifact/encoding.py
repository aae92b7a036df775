"""Turning nested dataclasses into JSON and named arrays, and back, with every type checked.

An array is stored under the path of its field, such as `network.embedding`. Everything else goes
into the JSON, nested as the dataclasses are. A section that is None is left out.
"""

import dataclasses
import types
import typing
from collections.abc import Mapping
from typing import Annotated, Any, Literal, TypeVar, get_args, get_origin

import numpy as np

from textcnn.base.arrays import AnyArray

Section = TypeVar("Section")
Arrays = dict[str, AnyArray]
JOINED = "joined"  # marks a tuple of words that is stored as their UTF-8, with spaces between


def encode(section: Any, arrays: Arrays, path: str = "") -> dict[str, Any]:
    """The JSON of a dataclass. Its arrays are added to `arrays`."""
    document: dict[str, Any] = {}
    for name, kind in _field_types(type(section)).items():
        value = getattr(section, name)
        place = path + name
        if JOINED in get_args(kind):
            arrays[place] = np.frombuffer(" ".join(value).encode(), np.uint8)
        elif isinstance(value, np.ndarray) and value.dtype.names:
            arrays |= {f"{place}.{column}": value[column] for column in value.dtype.names}
        elif isinstance(value, np.ndarray):
            arrays[place] = value
        elif dataclasses.is_dataclass(value):
            document[name] = encode(value, arrays, f"{place}.")
        elif isinstance(value, tuple) and value and dataclasses.is_dataclass(value[0]):
            document[name] = [encode(x, arrays, f"{place}.{at}.") for at, x in enumerate(value)]
        else:
            document[name] = dict(value) if isinstance(value, Mapping) else value
    return document


def decode(kind: type[Section], document: Any, arrays: Arrays, path: str = "") -> Section:
    """Undo `encode`. Raises ValueError, naming the field, if anything is missing or mistyped."""
    if not isinstance(document, dict):
        raise ValueError(f"{path.rstrip('.') or 'its header'} is not an object")
    values = {
        name: _decode_field(field_type, document.get(name), arrays, path + name)
        for name, field_type in _field_types(kind).items()
    }
    return kind(**values)


def _field_types(kind: type) -> dict[str, Any]:
    hints = typing.get_type_hints(kind, include_extras=True)
    return {field.name: hints[field.name] for field in dataclasses.fields(kind)}


def _decode_field(kind: Any, value: Any, arrays: Arrays, place: str) -> Any:
    origin = get_origin(kind)
    arguments = get_args(kind)
    if origin is Annotated and arguments[1] is JOINED:
        return tuple(_array(arrays, place, 1, np.uint8).tobytes().decode().split(" "))
    if origin is Annotated:
        return _records(arrays, place, arguments[1])
    if origin is np.ndarray:
        return _array(arrays, place, len(get_args(arguments[0])), get_args(arguments[1])[0])
    if isinstance(kind, type) and dataclasses.is_dataclass(kind):
        return decode(kind, value, arrays, f"{place}.")
    if origin in (types.UnionType, typing.Union):
        if get_origin(arguments[0]) is np.ndarray:  # or None
            return _decode_field(arguments[0], value, arrays, place) if place in arrays else None
        for option in sorted(arguments, key=dataclasses.is_dataclass):
            if dataclasses.is_dataclass(option) or _is_of(option, value):
                return _decode_field(option, value, arrays, place)
    elif _is_of(kind, value):
        if origin is tuple:
            return tuple(
                _decode_field(arguments[0], x, arrays, f"{place}.{at}")
                for at, x in enumerate(value)
            )
        if origin is Mapping:
            return {key: _decode_field(arguments[1], x, arrays, place) for key, x in value.items()}
        return value
    raise ValueError(f"{place} is missing, or of the wrong type")


def _is_of(kind: Any, value: Any) -> bool:
    origin = get_origin(kind)
    if origin is Literal:
        return value in get_args(kind)
    if kind is float:
        return type(value) in (int, float)
    return type(value) is {tuple: list, Mapping: dict}.get(origin, kind)


def _array(arrays: Arrays, place: str, rank: int, element: Any) -> AnyArray:
    array = arrays.get(place)
    if array is None or array.ndim != rank or array.dtype != element:
        raise ValueError(f"{place} is not a {rank}-dimensional array of {np.dtype(element)}")
    return array


def _records(arrays: Arrays, place: str, layout: np.dtype[np.void]) -> AnyArray:
    columns = {
        name: _array(arrays, f"{place}.{name}", 1, layout[name]) for name in layout.names or ()
    }
    records = np.zeros(max(map(len, columns.values())), layout)
    for name, column in columns.items():
        records[name] = column
    return records
