"""Lining up a labelled file with a model: its class numbers, and the rows that it trained on."""

from collections.abc import Sequence

import numpy as np

from textcnn.arrays import Bools, Ints
from textcnn.data.dataset import Dataset
from textcnn.errors import DataError
from textcnn.inference.classifier import Classifier
from textcnn.inference.fingerprints import row_hashes
from textcnn.text.labels import label_key


def trained_on(classifier: Classifier, texts: Sequence[str]) -> Bools:
    return np.isin(row_hashes(classifier.tokenizer.scan(texts)), classifier.model.row_hashes)


def merged_labels(*lists: Sequence[str]) -> list[str]:
    """Every label once, in its first spelling and in order of first appearance."""
    first: dict[str, str] = {}
    for label in dict.fromkeys(label for labels in lists for label in labels):
        first.setdefault(label_key(label), label)
    return list(first.values())


def class_numbers(names: Sequence[str | None], labels: Sequence[str]) -> Ints:
    """The position of each name among `labels`; -1 for None, or for a name that is not there."""
    position = {label_key(label): at for at, label in enumerate(labels)}
    number = {name: position.get(label_key(name), -1) if name else -1 for name in set(names)}
    return np.array([number[name] for name in names], np.int64)


def check_labels_fit(data: Dataset, labels: Sequence[str]) -> None:
    if class_numbers(data.classes, labels).max() < 0:
        raise DataError(
            f"No label of {data.name} ({', '.join(data.classes[:5])}) is a class of the model "
            f"({', '.join(labels[:10])}). Choose another column with --label."
        )
