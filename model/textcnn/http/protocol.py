"""Reading the texts out of a KServe v1 or v2 request. The servers and the collector share this.

No message here repeats any part of a request, so none can carry a user's text into a log.
"""

import json
import math
import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, cast

from textcnn.base import limits
from textcnn.errors import DataError
from textcnn.text.fields import from_caller

BINARY_HEADER = "inference-header-content-length"
_PACKED = (b"\x1f\x8b", b"x\x01", b"x\x5e", b"x\x9c", b"x\xda")
_EXAMPLE = 'Send Content-Type: application/json and a body like {"instances": ["a text"]}.'


Instance = str | dict[str, Any]  # a text, or its fields by name


class Input(NamedTuple):
    """One of a v2 request's tensors, not yet checked."""

    name: Any
    datatype: Any
    shape: Any
    data: list[Any]


class RequestError(Exception):
    def __init__(self, message: str, status: int = 400) -> None:
        super().__init__(message)
        self.status = status


@dataclass(frozen=True)
class Request:
    instances: list[Instance]
    v2: bool = False
    id: str | None = None
    explain: bool = False  # asked for in v2's `parameters`, since v2 has no route for it
    probe: bool = False  # a test of the server, which is neither counted nor logged as traffic
    outputs: tuple[str, ...] = ()  # the v2 outputs that are wanted; all of them if it names none

    @property
    def _are_plain(self) -> bool:
        return dict not in set(map(type, self.instances))

    def texts(self, fields: Sequence[str]) -> list[str]:
        """For a model with these fields, if it has several."""
        if not fields and self._are_plain:
            return cast(list[str], self.instances)
        instances = self.instances if "id" in fields else list(map(_without_id, self.instances))
        if fields:
            try:
                return [_checked(from_caller(x, fields, at), at) for at, x in enumerate(instances)]
            except DataError as error:
                raise RequestError(str(error)) from None
        if self.v2 and any(isinstance(x, dict) and list(x) != ["text"] for x in instances[:1]):
            raise RequestError('Send one input, with the name "text" and the datatype "BYTES".')
        return [
            _checked(x.get("text"), at) if isinstance(x, dict) else x
            for at, x in enumerate(instances)
        ]

    def ids(self, fields: Sequence[str]) -> list[str | None]:
        """The caller's own name for each text. A field that is called id is no such name."""
        if self._are_plain:
            return [None] * len(self.instances)
        return [
            checked_id(x.get("id"), at) if isinstance(x, dict) and "id" not in fields else None
            for at, x in enumerate(self.instances)
        ]


def _without_id(instance: Instance) -> Instance:
    if isinstance(instance, dict) and "id" in instance:
        return {name: value for name, value in instance.items() if name != "id"}
    return instance


def checked_id(value: Any, at: int) -> str | None:
    """A whole number becomes its digits. None and an empty string are no id."""
    name = str(value) if type(value) is int else value
    if name is not None and (type(name) is not str or len(name) > limits.ID_CHARACTERS):
        raise RequestError(
            f"The id of instance {at} is not a string of up to {limits.ID_CHARACTERS} characters."
        )
    return _checked(name, at) if name else None


def too_large(limit: int) -> RequestError:
    return RequestError(f"The body is over the limit of {limit:,} bytes.", 413)


def unpacked(body: bytes) -> bytes:
    """Undo gzip or deflate. They are told by their first bytes, since proxies drop the header."""
    if not body.startswith(_PACKED):
        return body
    stream = zlib.decompressobj(32 + zlib.MAX_WBITS)
    try:
        plain = stream.decompress(body, limits.REQUEST_BYTES + 1)
    except zlib.error:
        plain = b""
    if len(plain) > limits.REQUEST_BYTES:
        raise too_large(limits.REQUEST_BYTES)
    if not stream.eof:
        raise RequestError("The body is compressed, but is damaged or cut short.")
    return plain


def parse_request(body: bytes, json_length: str | None = None) -> Request:
    """`json_length` is the header of v2's binary form: how much of `body` is JSON."""
    if len(body) > limits.REQUEST_BYTES:
        raise too_large(limits.REQUEST_BYTES)
    body = unpacked(body)
    binary = b""
    if json_length is not None:
        if not (json_length.isascii() and json_length.isdigit() and len(json_length) < 10):
            raise RequestError("Inference-Header-Content-Length is not a number of bytes.")
        binary = body[int(json_length) :]
        body = body[: int(json_length)]
    document = _document(body)
    name = document.get("id")
    parameters = document.get("parameters") or {}
    probe = isinstance(parameters, dict) and parameters.get("probe") is True
    if "instances" in document:
        return Request(_from_instances(document["instances"]), probe=probe)
    if "inputs" not in document:
        raise RequestError(f'The body has neither "instances" (v1) nor "inputs" (v2). {_EXAMPLE}')
    if not isinstance(parameters, dict) or not isinstance(name, str | None):
        raise RequestError('"id" must be a string, and "parameters" an object.')
    if name:
        _checked(name, 0)
    return Request(
        _from_inputs(document["inputs"], binary),
        True,
        name,
        parameters.get("explain") is True,
        probe,
        _output_names(document.get("outputs") or []),
    )


def _output_names(outputs: Any) -> tuple[str, ...]:
    if isinstance(outputs, list) and all(type(x) is dict for x in outputs):
        if all(type(x.get("name")) is str for x in outputs):
            return tuple(x["name"] for x in outputs)
    raise RequestError('"outputs" must be a list like [{"name": "label"}].')


def json_length_of(body: bytes) -> str | None:
    """The header of v2's binary form, worked out from a body that came without it."""
    if b"binary_data_size" not in body or len(body) > limits.REQUEST_BYTES:
        return None
    try:
        # Latin-1 gives a character for each byte, and JSON's own marks are all ASCII.
        text = body.decode("latin-1")
        document, end = json.JSONDecoder().raw_decode(text, len(text) - len(text.lstrip()))
        return str(max(len(body) - sum(map(_binary_size, document["inputs"])), end))
    except (ValueError, KeyError, IndexError, TypeError, RecursionError, AttributeError):
        return None


def _document(body: bytes) -> dict[str, Any]:
    if not body:
        raise RequestError(f"The body is empty, or was sent as a form. {_EXAMPLE}")
    try:
        document = limits.parse_json(body.decode().removeprefix("\ufeff"))
    except UnicodeDecodeError as error:
        raise RequestError(f"The body is not UTF-8, at byte {error.start}.") from None
    except json.JSONDecodeError as error:
        raise RequestError(
            f"The body is not JSON: {error.msg}, at character {error.pos}."
        ) from None
    except ValueError as error:
        raise RequestError(f"Cannot read the body's JSON: {error}.") from None
    if not isinstance(document, dict):
        raise RequestError(f"The body is not a JSON object. {_EXAMPLE}")
    return document


def _from_instances(instances: Any) -> list[Instance]:
    if not isinstance(instances, list):
        raise RequestError(f'"instances" is not a list. {_EXAMPLE}')
    _check_count(len(instances))
    if _are_sound_texts(instances):
        return instances
    return [item if type(item) is dict else _checked(item, at) for at, item in enumerate(instances)]


def _binary_size(tensor: dict[str, Any]) -> int:
    parameters = tensor.get("parameters")
    size = parameters.get("binary_data_size") if isinstance(parameters, dict) else None
    return size if type(size) is int and size > 0 else 0


def _from_inputs(tensors: Any, binary: bytes) -> list[Instance]:
    if not (isinstance(tensors, list) and tensors and all(type(x) is dict for x in tensors)):
        raise RequestError(
            '"inputs" must be a list of tensors: one named "text", or one for each field.'
        )
    inputs = []
    start = 0
    for tensor in tensors:
        size = _binary_size(tensor) if len(tensors) > 1 else len(binary)
        is_binary = size or (tensor.get("shape") == [0] and "data" not in tensor)
        data = split_bytes(binary[start : start + size]) if is_binary else tensor.get("data")
        if not isinstance(data, list):
            raise RequestError('An input\'s "data" must be a list of strings.')
        flat = [item[0] if type(item) is list and len(item) == 1 else item for item in data]
        inputs.append(Input(tensor.get("name"), tensor.get("datatype"), tensor.get("shape"), flat))
        start += size
    return instances_in(inputs)


def instances_in(inputs: Sequence[Input]) -> list[Instance]:
    columns = {x.name: _tensor_texts(x) for x in inputs if isinstance(x.name, str)}
    if len(columns) < max(len(inputs), 1) or len(set(map(len, columns.values()))) > 1:
        raise RequestError("The inputs must have different names, and the same number of texts.")
    if len(columns) == 1 and "text" in columns:
        return [*columns["text"]]
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def _tensor_texts(tensor: Input) -> list[str]:
    _, datatype, shape, data = tensor
    _check_count(len(data))
    if datatype != "BYTES":
        raise RequestError('An input must have the datatype "BYTES".')
    whole = isinstance(shape, list) and 0 < len(shape) <= 2 and all(type(n) is int for n in shape)
    if not whole or (math.prod(shape) != len(data) and shape != [-1]):
        raise RequestError(
            f'The input has {len(data)} text(s), so its "shape" must be [{len(data)}].'
        )
    if _are_sound_texts(data):
        return data
    try:
        return [_checked(x.decode() if type(x) is bytes else x, at) for at, x in enumerate(data)]
    except UnicodeDecodeError:
        raise RequestError("A text in the input is not UTF-8.") from None


def split_bytes(raw: bytes) -> list[bytes]:
    """v2's binary form of a BYTES tensor: each item after its length, in four bytes."""
    items: list[bytes] = []
    at = 0
    while at < len(raw):
        start = at + 4
        at = start + int.from_bytes(raw[at:start], "little")
        if at > len(raw):
            raise RequestError("The input's binary data is cut short.")
        items.append(raw[start:at])
        _check_count(len(items))
    return items


def joined_bytes(items: Iterable[bytes]) -> bytes:
    """Undo `split_bytes`."""
    return b"".join(len(item).to_bytes(4, "little") + item for item in items)


def _check_count(count: int) -> None:
    if count > limits.REQUEST_TEXTS:
        raise RequestError(f"Too many texts: the limit is {limits.REQUEST_TEXTS:,} a request.", 413)


def _are_sound_texts(items: list[Any]) -> bool:
    """Whether all pass together, which spares checking them one by one."""
    try:
        return bool(_checked("".join(items), 0))
    except (TypeError, RequestError):
        return False


def _checked(text: Any, at: int) -> str:
    if type(text) is not str:
        raise RequestError(f'Instance {at} is not a string or {{"text": "a string"}}.')
    if len(text) > limits.TEXT_CHARACTERS:
        limit = f"{limits.TEXT_CHARACTERS:,} characters"
        raise RequestError(f"Instance {at} is longer than the limit of {limit}.", 413)
    try:
        text.encode()
    except UnicodeEncodeError:
        raise RequestError(f"Instance {at} has a lone surrogate: half of a character.") from None
    return text
