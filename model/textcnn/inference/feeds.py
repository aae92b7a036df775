"""The inputs of an ONNX or TorchScript export."""

from collections.abc import Iterable, Sequence

import numpy as np

from textcnn.base.arrays import Ints1d, Ints2d
from textcnn.inference.classifier import Classifier
from textcnn.text.text_lists import as_text_list


def feeds(classifier: Classifier, texts: Iterable[str]) -> dict[str, Ints2d]:
    """Turn texts into the inputs of a model's ONNX or TorchScript export.

    Args:
        classifier: The model that was exported.
        texts: One or more texts.

    Returns:
        `token_ids` and `ngram_ids`. Each is int64, has a row for each text, and is padded with 0.
        An n-gram's id is its position in the model's keys plus one, and is given once for a text.

    Example:
        >>> feeds(clf, ["快递没到", "好"])["token_ids"].shape
        (2, 4)
    """
    tokens, ngram_rows = classifier.input_ids(as_text_list(texts))
    return {
        "token_ids": _padded(tokens),
        "ngram_ids": _padded([np.unique(rows[rows >= 0]) + 1 for rows in ngram_rows]),
    }


def _padded(rows: Sequence[Ints1d]) -> Ints2d:
    matrix = np.zeros((len(rows), max(1, *map(len, rows))), np.int64)
    for target, row in zip(matrix, rows, strict=True):
        target[: len(row)] = row
    return matrix
