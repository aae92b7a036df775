"""Arrays and a JSON header in one safetensors file, with a version and a checksum."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy

from textcnn import limits
from textcnn.arrays import Array
from textcnn.errors import ModelFileError

FORMAT_VERSION = 2


def _as_json(header: Mapping[str, Any]) -> str:
    return json.dumps(header, ensure_ascii=False, sort_keys=True, separators=(",", ":"))


def checksum(header: Mapping[str, Any], arrays: Mapping[str, Array]) -> str:
    digest = hashlib.sha256(_as_json(header).encode())
    for name, array in sorted(arrays.items()):
        digest.update(f"{name}{array.dtype}{array.shape}".encode() + array.tobytes())
    return digest.hexdigest()


def pack(kind: str, header: Mapping[str, Any], arrays: Mapping[str, Array]) -> bytes:
    whole = {
        **header,
        "format_version": FORMAT_VERSION if "shape_rules" in header else 1,
        "checksum": checksum(header, arrays),
    }
    contiguous = {name: np.ascontiguousarray(array) for name, array in arrays.items()}
    # One metadata key: safetensors writes several in an order that varies from run to run.
    return safetensors.numpy.save(contiguous, {kind: _as_json(whole)})


def unpack(kind: str, path: Path) -> tuple[dict[str, Any], dict[str, Array]]:
    if not path.is_file():
        raise ModelFileError(f"There is no file {path}. Make one with: textcnn train DATA -o MODEL")
    damaged = (
        f"{path} is damaged, cut short, or not a {kind} file ({{}}). "
        "Copy or download it again, or train a new one."
    )
    try:
        with safetensors.safe_open(path, "numpy") as file:
            header = limits.parse_json((file.metadata() or {})[kind])
            version = header.pop("format_version")
            if version > FORMAT_VERSION:
                raise ModelFileError(
                    f"{path} is in format version {version}, newer than the version "
                    f"{FORMAT_VERSION} that this textcnn reads. Upgrade textcnn."
                )
            arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        if version < 1 or header.pop("checksum") != checksum(header, arrays):
            raise ValueError("its checksum does not match")
    except KeyError as error:
        raise ModelFileError(damaged.format(f"it has no {error} entry")) from error
    except (safetensors.SafetensorError, OSError, ValueError, TypeError, AttributeError) as error:
        raise ModelFileError(damaged.format(error)) from error
    return header, arrays


def prefixed(prefix: str, arrays: Mapping[str, Array]) -> dict[str, Array]:
    return {f"{prefix}.{name}": array for name, array in arrays.items()}


def section(prefix: str, arrays: Mapping[str, Array]) -> dict[str, Array]:
    """Undo `prefixed`."""
    start = f"{prefix}."
    return {n.removeprefix(start): array for n, array in arrays.items() if n.startswith(start)}
