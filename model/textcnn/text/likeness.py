"""Finding near-copies: texts that differ in values, punctuation, boilerplate or a few words."""

from collections.abc import Callable

import numpy as np

from textcnn.base.arrays import Array2d, Bools1d, Hashes1d, Ints1d
from textcnn.base.native import call, core
from textcnn.text.boilerplate import without_boilerplate
from textcnn.text.hashing import text_hashes
from textcnn.text.scanner import Scan
from textcnn.text.text_lists import chunks
from textcnn.text.tokenizer import Tokenizer

Sketches = Array2d[np.uint8]  # (texts, bytes)
SKETCH_BYTES = 16
# For a sketch that is cut to so many bytes: in how many bits that of a near-copy may differ. Texts
# that share 70% differ in 19 of 128 bits on average, but a text is compared with many, and some
# come closer by chance. At 16 it errs about as often either way. Shorter ones must be stricter.
MATCHING_BITS = {SKETCH_BYTES: 16, 8: 7, 4: 0}


def exact_groups(scan: Scan) -> Hashes1d:
    """A key for each row, shared by rows that the tokeniser cannot tell apart."""
    return text_hashes(scan.offsets, scan.hashes)


def text_keys(
    texts: list[str], tokenizer: Tokenizer, key: Callable[[Scan], Hashes1d] = exact_groups
) -> Hashes1d:
    """Return each text's key, in bounded memory. A text's masked copy has the same one."""
    keys = np.empty(len(texts), np.uint64)
    for part in chunks(texts):
        keys[part] = key(tokenizer.scan(texts[part]))
    return keys


def near_groups(scan: Scan) -> Hashes1d:
    """A key for each row, shared by near-copies. It depends only on the group's first row."""
    offsets, tokens = _templates(scan, keeps_symbols=False)
    hashes = text_hashes(offsets, tokens)
    stripped = without_boilerplate(offsets, tokens)
    bare = text_hashes(stripped.offsets, stripped.tokens)
    is_copy = np.isin(bare, hashes)
    hashes[stripped.texts[is_copy]] = bare[is_copy]
    _, first, inverse = np.unique(hashes, return_index=True, return_inverse=True)
    order = np.argsort(first)
    roots = np.empty(len(first), np.int32)
    call(core.tools_join_similar, offsets, tokens, first[order], len(first), roots)
    first_of_group = first[order][roots][np.argsort(order)][inverse]
    # Splits go by these keys, so another way to make them would move every project's test rows.
    keys: Hashes1d = text_hashes(*_templates(scan, keeps_symbols=True))[first_of_group]
    return keys


def sketches(scan: Scan) -> Sketches:
    """A few bits for each text, which differ little between near-copies (one-bit MinHash).

    Those of the texts without their boilerplate follow. They are inverted, to be told apart.
    """
    templates = _templates(scan, keeps_symbols=False)
    stripped = without_boilerplate(*templates)
    return np.vstack([_sketched(*templates), ~_sketched(stripped.offsets, stripped.tokens)])


def have_near_copy(scan: Scan, stored: Sketches) -> Bools1d:
    """For each text, whether it has one among the texts that `stored` are the `sketches` of."""
    templates = _templates(scan, keeps_symbols=False)
    whole = _sketched(*templates)
    stripped = without_boilerplate(*templates)
    asked = np.vstack([whole, ~whole, _sketched(stripped.offsets, stripped.tokens)])
    found = np.concatenate([np.arange(scan.texts)] * 2 + [stripped.texts])[
        _have_match(asked, stored)
    ]
    return np.isin(np.arange(scan.texts), found)


def _sketched(offsets: Ints1d, tokens: Hashes1d) -> Sketches:
    result = np.empty((len(offsets) - 1, SKETCH_BYTES), np.uint8)
    call(core.tools_sketch, offsets, tokens, len(result), result)
    return result


def _have_match(asked: Sketches, stored: Sketches) -> Bools1d:
    """`stored` may be cut short. Only sketches that agree in a whole byte are compared."""
    width = stored.shape[1]
    padding = (0, 0), (0, SKETCH_BYTES - width)
    asked = np.pad(asked[:, :width], padding)
    stored = np.pad(stored, padding)
    found = np.zeros(len(asked), np.bool_)
    for place in range(width):
        by_byte = stored[np.argsort(stored[:, place], kind="stable")]
        starts = np.searchsorted(by_byte[:, place], np.arange(257)).astype(np.int64)
        distance = MATCHING_BITS[width]
        call(core.tools_find_sketches, by_byte, starts, place, asked, len(asked), distance, found)
    return found


def _templates(scan: Scan, *, keeps_symbols: bool) -> tuple[Ints1d, Hashes1d]:
    """Offsets, and the tokens of all texts, with each number, path or address made one blank."""
    offsets = np.empty_like(scan.offsets)
    tokens = np.empty_like(scan.hashes)
    call(core.tools_templates, scan.pointers(), scan.texts, int(keeps_symbols), offsets, tokens)
    return offsets, tokens
