"""Reading and writing model formats 2 to 4, which share a layout. Sections are stored as they are.

Format 2 lacks some parts that may be None. Format 4 adds the out-of-scope class and version 4 of
the shape rules. A model with neither stays in format 3, and so keeps its version.
"""

import dataclasses
from typing import Any

from textcnn.artifact import container
from textcnn.artifact.encoding import Arrays, decode, encode
from textcnn.artifact.sections import Model
from textcnn.labels.policy import Policy

KEY = "textcnn"
LATEST = 4


def write(model: Model, base_version: str | None = None) -> bytes:
    """`base_version` is that of the same model without thresholds or rules."""
    if base_version is None and (model.policy != Policy() or model.rules):
        plain = write(dataclasses.replace(model, policy=Policy(), rules=()))
        base_version = container.read_header(KEY, plain)["checksum"][:16]
    number = LATEST if model.labels.out_of_scope or model.text.rules.version > 3 else 3
    arrays: Arrays = {}
    sections = encode(model, arrays)
    return container.pack(
        KEY, {"format_version": number, "base_version": base_version, **sections}, arrays
    )


def read(content: bytes, header: dict[str, Any]) -> tuple[Model, str]:
    """The model and its base version."""
    model = decode(Model, header, container.read_arrays(content))
    return model, str(header.get("base_version") or header["checksum"][:16])
