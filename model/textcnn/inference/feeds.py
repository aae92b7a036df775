"""The inputs of an ONNX or TorchScript export."""

from collections.abc import Iterable, Sequence

import numpy as np

from textcnn.base.arrays import AnyArray, Ints1d, Ints2d
from textcnn.inference.classifier import Classifier
from textcnn.inference.input_ids import input_ids
from textcnn.text.fields import Text, plain_texts


def feeds(classifier: Classifier, texts: Iterable[Text]) -> dict[str, AnyArray]:
    """Turn texts into the inputs of a model's ONNX or TorchScript export.

    Args:
        classifier: The model that was exported.
        texts: One or more texts.

    Returns:
        `token_ids`, `ngram_ids` and, if the model has word vectors, `word_ids`. Each is int64, has
        a row for each text, and is padded with 0. An n-gram is given once for a text. Its id is
        its position in the model's keys plus one, and each repeat adds the number of keys plus one.
        With several fields, each array has a middle axis: for the fields, and for the n-grams of
        all fields and then of each.

    Example:
        >>> feeds(clf, ["快递没到", "好"])["token_ids"].shape
        (2, 4)
    """
    plain = plain_texts(texts, classifier.fields)
    fed = {name: _padded(rows) for name, rows in input_ids(classifier.sections, plain).items()}
    if not classifier.fields:
        return fed
    return {name: x.reshape(len(plain), -1, x.shape[1]) for name, x in fed.items()}


def _padded(rows: Sequence[Ints1d]) -> Ints2d:
    matrix = np.zeros((len(rows), max(1, *map(len, rows))), np.int64)
    for target, row in zip(matrix, rows, strict=True):
        target[: len(row)] = row
    return matrix
