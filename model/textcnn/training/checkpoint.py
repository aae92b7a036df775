"""What training hands to export: float weights before and after the refit."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from textcnn.artifact import container
from textcnn.artifact.encoding import Arrays, decode, encode
from textcnn.artifact.provenance import Origin, TrainingOutcome
from textcnn.artifact.sections import TextSection, WordSection
from textcnn.base.arrays import Array1d, Array2d, Bytes1d, Keys1d
from textcnn.base.files import write_bytes
from textcnn.data.dataset import Dataset
from textcnn.data.origins import LabelOrigin
from textcnn.errors import ModelFileError
from textcnn.labels.inheritance import Inheritance
from textcnn.labels.space import LabelSpace
from textcnn.training.weights import Weights

_KEY = "textcnn checkpoint"


@dataclass(frozen=True, eq=False)
class ValidatedFold:
    """A model that has not seen some rows, so that its scores on them are honest."""

    text: TextSection
    weights: Weights
    fitted_rows: Array1d[np.int64]  # positions in `Checkpoint.rows_of`
    held_rows: Array1d[np.int64]
    held_logits: Array2d[np.float32]
    seen_ngrams: Bytes1d


@dataclass(frozen=True, eq=False)
class Checkpoint:
    text: TextSection
    labels: LabelSpace
    lexicon: WordSection | None
    origin: Origin
    outcome: TrainingOutcome
    added_rows: Bytes1d  # the classes' examples and the pool, from `packed_rows`
    validated: tuple[ValidatedFold, ...]  # one for each fold
    groups: Array1d[np.int32]  # of the validation rows, with -1 for one that is no evidence
    set_aside: Mapping[str, int]  # how many of those there are, for each reason
    final: Weights  # trained on every row, unless `train.refit` is off
    seen_ngrams: Bytes1d  # by the final model
    row_hashes: Keys1d
    row_sketches: Array2d[np.uint8] | None
    inheritance: Inheritance  # of the model that training continued from
    max_bytes: int  # of the model file
    kept_rows: int  # how many validation rows' scores that leaves room for

    def rows_of(self, data: Dataset) -> Dataset:
        """All that was learnt from, given the training data. No added row may measure."""
        pairs = json.loads(self.added_rows.tobytes())
        is_single = self.labels.task.is_exclusive
        labels = (names[0] if is_single else tuple(names) for _, names in pairs)
        added = Dataset.of((text for text, _ in pairs), labels)
        marks = np.full(len(added), LabelOrigin.MODEL, np.int8)
        return data.followed_by(replace(added, marks=marks))

    @property
    def validation_rows(self) -> Array1d[np.int64]:
        return np.concatenate([fold.held_rows for fold in self.validated])

    @property
    def validation_logits(self) -> Array2d[np.float32]:
        return np.vstack([fold.held_logits for fold in self.validated])

    def save(self, path: Path) -> None:
        arrays: Arrays = {}
        write_bytes(path, container.pack(_KEY, encode(self, arrays), arrays))

    @classmethod
    def read(cls, path: Path) -> "Checkpoint":
        content = path.read_bytes()
        try:
            header = container.read_header(_KEY, content)
            container.verify(content, header["checksum"])
            return decode(cls, header, container.read_arrays(content))
        except ValueError as error:
            raise ModelFileError(
                f"{path} is not a checkpoint of this textcnn ({error}). Run the train stage again."
            ) from error


def packed_rows(texts: Sequence[str], labels: Sequence[tuple[str, ...]]) -> Bytes1d:
    return np.frombuffer(json.dumps(list(zip(texts, labels, strict=True))).encode(), np.uint8)
