"""The inputs of an ONNX or TorchScript export."""

from collections.abc import Sequence

import numpy as np

from textcnn.arrays import Array
from textcnn.inference.classifier import Classifier
from textcnn.text.hashing import find_rows
from textcnn.text.ngrams import ngrams
from textcnn.text.text_lists import as_text_list


def feeds(classifier: Classifier, texts: Sequence[str]) -> dict[str, Array]:
    """`token_ids` and `ngram_ids`, each int64 of shape (texts, longest), padded with 0.

    An n-gram's id is its position in the model's keys plus one, and is given once for a text.
    """
    found = classifier.tokenizer.scan(as_text_list(texts))
    grams = ngrams(found)
    rows = np.split(find_rows(classifier.tables.ngram_slots, grams.keys) + 1, grams.offsets[1:-1])
    return {
        "token_ids": _padded(np.split(classifier.vocabulary.ids(found), found.offsets[1:-1])),
        "ngram_ids": _padded([np.unique(own[own > 0]) for own in rows]),
    }


def _padded(rows: Sequence[Array]) -> Array:
    matrix = np.zeros((len(rows), max(1, *map(len, rows))), np.int64)
    for target, row in zip(matrix, rows, strict=True):
        target[: len(row)] = row
    return matrix
