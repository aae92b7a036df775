"""What a model remembers of its training rows, without their text."""

from collections.abc import Callable, Sequence

import numpy as np

from textcnn.artifact.model_file import ModelFile
from textcnn.artifact.sections import TrainingRecord
from textcnn.base.arrays import Bools1d, Bytes1d, Keys1d
from textcnn.base.native import call, core
from textcnn.text.hashing import text_hashes
from textcnn.text.likeness import have_near_copy
from textcnn.text.ngrams import PAIR, TOKEN, Ngrams, ngrams
from textcnn.text.scanner import Scan
from textcnn.text.tokenizer import owners

_ENDINGS = " \t\r\n。．.！!？?，,；;…~～"
_SALT = np.uint64(0x7465_7874_636E_6E31)
_SPREAD = np.uint64(0x9E37_79B9_7F4A_7C15)


def row_hashes(scan: Scan) -> Keys1d:
    """32 salted bits of each text's hash: enough to recognise a row, too few to recover it."""
    salted = (text_hashes(scan.offsets, scan.hashes) ^ _SALT) * _SPREAD
    return (salted >> np.uint64(32)).astype(np.uint32)


def trained_on(file: ModelFile, texts: Sequence[str]) -> Bools1d:
    return np.isin(row_hashes(file.model.text.scan(texts)), file.record.row_hashes)


def has_learnt(file: ModelFile, texts: Sequence[str]) -> Bools1d:
    """Return whether the model trained on each text, or on a near-duplicate of it."""
    return trained_on(file, texts) | are_near_copies(texts, file.model.text.scan, file.record)


def are_near_copies(
    texts: Sequence[str], scan: Callable[[Sequence[str]], Scan], record: TrainingRecord
) -> Bools1d:
    """Of rows that the model of `record` trained on. `scan` is that model's."""
    found = np.zeros(len(texts), np.bool_)
    if record.row_sketches is not None:
        found = have_near_copy(scan(texts), record.row_sketches)
    if record.row_sketches is None or record.provenance.origin.parent:
        # Some rows may be known by their exact hashes alone. Other endings can still be tried.
        stems = [text.rstrip(_ENDINGS) for text in texts]
        variants = [[stem + ending for stem in stems] for ending in ("", "。", ".", "!", "?")]
        variants.append([x[:-1] if x.endswith(tuple(_ENDINGS)) else x for x in texts])
        for variant in variants:
            found |= np.isin(row_hashes(scan(variant)), record.row_hashes)
    return found


def have_only_seen_pairs(scan: Scan, record: TrainingRecord) -> Bools1d:
    """Whether each pair of adjacent tokens occurs in some training row."""
    grams = ngrams(scan)
    text_of = owners(grams.offsets)
    is_at_edge = (grams.tokens < 0) | (grams.tokens == np.diff(scan.offsets)[text_of] - 1)
    is_pair = (grams.kinds == PAIR) & ~is_at_edge
    is_seen = in_bloom_filter(record.drift_reference.seen_ngrams, grams.keys[is_pair])
    return ~np.isin(np.arange(scan.texts), text_of[is_pair][~is_seen])


def bloom_filter(grams: Ngrams, most_bytes: int) -> Bytes1d:
    """The tokens and adjacent pairs of `grams`, at a byte each or less, with two hash functions."""
    keys = np.unique(grams.keys[np.isin(grams.kinds, (TOKEN, PAIR))]).astype(np.uint32)
    stored = np.zeros(max(min(len(keys), most_bytes), 64), np.uint8)
    call(core.tools_add_to_filter, stored, len(stored), keys, len(keys))
    return stored


def in_bloom_filter(stored: Bytes1d, keys: Keys1d) -> Bools1d:
    """True for every key that was put in, and for about 5% of the others."""
    found = np.empty(len(keys), np.bool_)
    asked = np.ascontiguousarray(keys, np.uint32)
    call(core.tools_find_in_filter, stored, len(stored), asked, len(asked), found)
    return found
