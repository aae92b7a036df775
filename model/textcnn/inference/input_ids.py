"""The rows of a model's tables that texts use, for an export that cannot tokenise."""

from collections.abc import Sequence

import numpy as np

from textcnn.artifact.sections import Model
from textcnn.base.arrays import Ints1d
from textcnn.text.fields import all_parts, field_salt
from textcnn.text.hashing import find_rows
from textcnn.text.ngrams import MOST_COUNTED, ngrams
from textcnn.text.tokenizer import owners
from textcnn.text.vocabulary import UNK, Vocabulary
from textcnn.text.words import segment


def input_ids(model: Model, texts: Sequence[str]) -> dict[str, list[Ints1d]]:
    """As `feeds` describes them, but not padded: an array for each text, or each view of it."""
    fields = len(model.text.fields)
    keys = model.ngrams.keys
    scan = model.text.scan(all_parts(texts, fields))
    grams = ngrams(scan)
    views = np.split(find_rows(keys, grams.keys), grams.offsets[1:-1])
    if fields:
        salts = np.array([field_salt(field) for field in range(fields)])
        salted = find_rows(keys, grams.keys ^ salts[owners(grams.offsets) % fields])
        of_fields = np.split(salted, grams.offsets[1:-1])
        views = [
            view
            for at in range(0, scan.texts, fields)
            for view in (np.concatenate(views[at : at + fields]), *of_fields[at : at + fields])
        ]
    ids = {
        "token_ids": np.split(Vocabulary(model.text.vocabulary).ids(scan), scan.offsets[1:-1]),
        "ngram_ids": [_counted(rows, len(keys)) for rows in views],
    }
    if model.words and model.words.network:
        words = segment(scan, model.words.keys, model.words.costs)
        of_entries = np.append(model.words.ids, UNK)
        ids["word_ids"] = np.split(of_entries[words.entries], words.offsets[1:-1])
    return ids


def _counted(rows: Ints1d, known: int) -> Ints1d:
    distinct, times = np.unique(rows[rows >= 0], return_counts=True)
    return np.asarray(distinct + 1 + (known + 1) * (np.minimum(times, MOST_COUNTED) - 1))
