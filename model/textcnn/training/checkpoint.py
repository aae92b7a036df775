"""What training hands to export: float weights before and after the refit."""

from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from textcnn.arrays import Array
from textcnn.files import write_bytes
from textcnn.inference import container
from textcnn.inference.weights import Weights

_KIND = "textcnn checkpoint"
_WEIGHTS = ("validated", "final")
_ARRAYS = ("validation_rows", "validation_logits", "seen_ngrams", "row_hashes")


@dataclass(frozen=True, eq=False)
class Checkpoint:
    labels: list[str]
    vocabulary: list[str]
    script_table: list[str]
    codes: list[str]
    widths: list[int]
    provenance: dict[str, Any]
    kept_rows: int  # how many validation rows' scores the size budget has room for
    validated: Weights  # has not seen the validation rows, so its scores on them are honest
    final: Weights  # trained on every row, unless `train.refit` is off
    validation_rows: Array  # positions in the training data
    validation_logits: Array  # of `validated`, in float32
    seen_ngrams: Array
    row_hashes: Array

    def save(self, path: Path) -> None:
        header = {field.name: getattr(self, field.name) for field in fields(self)}
        arrays = {name: header.pop(name) for name in _ARRAYS}
        for name in _WEIGHTS:
            arrays |= container.prefixed(name, header.pop(name).arrays())
        write_bytes(path, container.pack(_KIND, header, arrays))

    @classmethod
    def read(cls, path: Path) -> "Checkpoint":
        header, arrays = container.unpack(_KIND, path)
        header |= {name: Weights(**container.section(name, arrays)) for name in _WEIGHTS}
        header |= {name: arrays[name] for name in _ARRAYS}
        return cls(**header)
