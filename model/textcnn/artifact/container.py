"""A safetensors file with JSON under one metadata key, and a checksum of its own bytes."""

import hashlib
import json
from collections.abc import Mapping
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy

from textcnn.artifact.encoding import Arrays
from textcnn.base import limits

_BLANK = "0" * 64  # stands in the checksum's place while the checksum is computed


def pack(key: str, header: Mapping[str, Any], arrays: Arrays) -> bytes:
    # The checksum comes first, so that no label or other text can be taken for it.
    document = json.dumps(
        {"checksum": _BLANK, **header}, ensure_ascii=False, separators=(",", ":"), allow_nan=False
    )
    contiguous = {name: np.ascontiguousarray(array) for name, array in arrays.items()}
    # One metadata key: safetensors writes several in an order that varies from run to run.
    blank = safetensors.numpy.save(contiguous, {key: document})
    return blank.replace(_BLANK.encode(), hashlib.sha256(blank).hexdigest().encode(), 1)


def read_header(key: str, content: bytes) -> dict[str, Any]:
    """The JSON, not yet checked. Raises ValueError if `content` is no such file."""
    size = int.from_bytes(content[:8], "little")
    if not 0 < size <= len(content) - 8:
        raise ValueError("it has no header")
    try:
        outer = limits.parse_json(content[8 : 8 + size].decode())
        header: dict[str, Any] = limits.parse_json(outer["__metadata__"][key])
        header["checksum"].encode()
    except (KeyError, TypeError, AttributeError) as error:
        raise ValueError(f"it has no '{key}' header") from error
    return header


def verify(content: bytes, checksum: str) -> None:
    blank = content.replace(checksum.encode(), _BLANK.encode(), 1)
    if hashlib.sha256(blank).hexdigest() != checksum:
        raise ValueError("its checksum does not match")


def read_arrays(content: bytes) -> Arrays:
    try:
        return safetensors.numpy.load(content)
    except (safetensors.SafetensorError, KeyError, TypeError) as error:
        raise ValueError(f"its arrays cannot be read: {error}") from error
