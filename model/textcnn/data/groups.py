"""Finding rows that are the same text, or the same template with other values filled in."""

import numpy as np

from textcnn.base.arrays import Hashes1d, Ints1d
from textcnn.base.jit import compiled
from textcnn.text.characters import CODE_MASK, DIGIT, KIND_MASK, KIND_SHIFT, LETTER, UNSPACED
from textcnn.text.hashing import SEED, extend
from textcnn.text.scanner import Scan
from textcnn.text.shapes import PHONE
from textcnn.text.tokenizer import text_hashes

SIMILARITY = 0.7  # Jaccard, over a template's tokens and token pairs
_BANDS, _BAND_SIZE = 24, 4  # MinHash then proposes a pair at 0.7 with probability 0.998
_NEIGHBOURS = 4  # earlier rows of a bucket that a row is compared with; keeps the work linear
_VALUE = np.uint64(1)


def exact_groups(scan: Scan) -> Hashes1d:
    """A key for each row, shared by rows that the tokeniser cannot tell apart."""
    return text_hashes(scan.offsets, scan.hashes)


def near_groups(scan: Scan) -> Hashes1d:
    """A key for each row, shared by near-duplicates: the hash of the group's first template."""
    offsets, tokens = _templates(scan)
    keys, first, inverse = np.unique(
        text_hashes(offsets, tokens), return_index=True, return_inverse=True
    )
    order = np.argsort(first)
    roots = _join_similar(offsets, tokens, first[order])
    result: Hashes1d = keys[order][roots][np.argsort(order)][inverse]
    return result


@compiled
def _templates(scan: Scan) -> tuple[Ints1d, Hashes1d]:
    """Each text's tokens, with every run that holds a number, an address or a path made one."""
    offsets, tokens = np.zeros_like(scan.offsets), np.empty_like(scan.hashes)
    used = 0
    for text in range(len(offsets) - 1):
        low, high = scan.offsets[text], scan.offsets[text + 1]
        start, words = low, 0
        while start < high:
            end = start + 1
            while (
                end < high
                and scan.last[end - 1] == scan.first[end]
                and scan.kinds[end] != UNSPACED
                and scan.kinds[start] != UNSPACED
            ):
                end += 1
            weight = 0
            for char in scan.chars[scan.first[start] : scan.last[end - 1]]:
                weight += 2 * ((char >> KIND_SHIFT) & KIND_MASK == DIGIT)
                weight += char & CODE_MASK in (47, 92)  # two slashes make a path
            if weight < 2 and scan.kinds[start:end].max() < PHONE:
                for token in range(start, end):
                    tokens[used] = scan.hashes[token]
                    words += scan.kinds[token] == LETTER or scan.kinds[token] == UNSPACED
                    used += 1
            elif used == offsets[text] or tokens[used - 1] != _VALUE:
                tokens[used] = _VALUE
                used += 1
            start = end
        if words == 0:  # A bare code such as E1001 is no template.
            used = offsets[text] + high - low
            tokens[offsets[text] : used] = scan.hashes[low:high]
        offsets[text + 1] = used
    return offsets, tokens[:used]


@compiled
def _root(parents: Ints1d, row: int) -> int:
    while parents[row] != row:
        parents[row] = parents[parents[row]]
        row = parents[row]
    return row


@compiled
def _jaccard(left: Hashes1d, right: Hashes1d) -> float:
    i = j = shared = 0
    while i < len(left) and j < len(right):
        shared += left[i] == right[j]
        i, j = i + (left[i] <= right[j]), j + (right[j] <= left[i])
    return shared / max(len(left) + len(right) - shared, 1)


@compiled
def _join_similar(offsets: Ints1d, tokens: Hashes1d, texts: Ints1d) -> Ints1d:
    """For each of `texts`, the position of the first one that a chain of likeness reaches."""
    features = []
    for text in texts:
        template = tokens[offsets[text] : offsets[text + 1]]
        both = np.empty(max(2 * len(template) - 1, 0), np.uint64)
        both[: len(template)] = template
        for i in range(len(template) - 1):
            both[len(template) + i] = extend(extend(SEED, template[i]), template[i + 1])
        features.append(np.unique(both))
    parents = np.arange(len(texts))
    buckets = np.empty(len(texts), np.uint64)
    for band in range(_BANDS):
        for row in range(len(texts)):
            state = SEED
            for function in range(band * _BAND_SIZE, (band + 1) * _BAND_SIZE):
                least = ~np.uint64(0)
                for feature in features[row]:
                    least = min(least, extend(feature, np.uint64(function)))
                state = extend(state, least)
            buckets[row] = state
        order = np.argsort(buckets, kind="mergesort")
        for place in range(len(order)):
            for earlier in order[max(place - _NEIGHBOURS, 0) : place]:
                row = order[place]
                if buckets[earlier] != buckets[row]:
                    continue
                a, b = _root(parents, earlier), _root(parents, row)
                if a != b and _jaccard(features[earlier], features[row]) >= SIMILARITY:
                    parents[max(a, b)] = min(a, b)
    for row in range(len(texts)):
        parents[row] = _root(parents, row)
    return parents
