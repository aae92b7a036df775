"""A model's logits in plain NumPy, from its sections. Only the tokens come from the core."""

from collections import Counter

import numpy as np

from textcnn.artifact.sections import as_floats
from textcnn.text.characters import CODE_MASK, DIGIT, UNSPACED
from textcnn.text.fields import field_salt, split_fields
from textcnn.text.tokenizer import spellings

_SEED = 0xCBF29CE484222325
_EDGE = 0x5BD1E995
_ALL = 2**64 - 1
_LOW = 2**32 - 1


def _hash(state, values):
    for value in values:
        state ^= value
        for _ in range(2):
            state = state * 0x9E3779B97F4A7C15 & _ALL
            state ^= state >> 32
    return state


def _ngram_keys(scan):
    keys = scan.hashes.tolist()
    edged = [_EDGE, *keys, _EDGE] if keys else []
    for gap in (1, 2):
        keys += [
            _hash(a * (2 * gap + 1) & _ALL, [b]) for a, b in zip(edged, edged[gap:], strict=False)
        ]
    for kind, first, last in zip(scan.kinds, scan.first, scan.last, strict=True):
        word = (scan.chars[first:last] & CODE_MASK).tolist() if kind <= DIGIT else []
        keys += [_hash(_SEED ^ _ALL, word[:size]) for size in (3, 4, 6) if size <= len(word)]
        keys += [_hash(_EDGE, word[-3:])] * (len(word) > 3)
    return [key & _LOW for key in keys]


def _word_ids(words, scan):
    places = {key: at for at, key in enumerate(words.keys.tolist())}
    hashes = scan.hashes.tolist()
    best = {len(hashes): (0, [])}
    for start in reversed(range(len(hashes))):
        for end in range(start + 1, min(start + 4, len(hashes)) + 1):
            at = places.get(_hash(hashes[start], hashes[start + 1 : end]) & _LOW)
            if end == start + 1 or (at is not None and (scan.kinds[start:end] == UNSPACED).all()):
                cost, row = (144, 1) if at is None else (int(words.costs[at]), words.ids[at])
                if start not in best or cost + best[end][0] <= best[start][0]:
                    best[start] = cost + best[end][0], [row, *best[end][1]]
    return best[0][1]


def _network_logits(network, ids_of_fields):
    """A filter's responses are rounded to 255 steps, as the core's table has them."""
    filters = as_floats(network.filters, network.filters_scale)
    embedding = as_floats(network.embedding, network.embedding_scale)
    responses = np.einsum("td,sfd->stf", embedding, filters)
    features = []
    branches = np.split(responses, np.cumsum(network.widths)[:-1])
    for ids in ids_of_fields:
        for branch, bias in zip(branches, network.filter_bias, strict=True):
            step = np.abs(branch).max((0, 1)) / 127
            width = len(branch)
            padded = np.pad(np.array(ids, int), width - 1)
            windows = len(ids) + width - 1
            sums = sum(np.rint(branch[at, padded[at : at + windows]] / step) for at in range(width))
            features.append((sums + np.rint(bias / step)).max(0, initial=0) * step * bool(ids))
    return as_floats(network.output, network.output_scale) @ np.concatenate(features) + network.bias


def _head_logits(head, keys):
    counted = Counter(keys)
    counts = np.array([min(counted[key], 16) for key in head.keys.tolist()])
    times = (counts > 0) * (1 + head.counts * np.log(np.maximum(counts, 1)))
    length = np.linalg.norm(times * head.idf)
    return times @ as_floats(head.all_weights(), head.weights_scale) / (length or np.inf)


def logits(model, texts):
    tokenizer = model.text.tokenizer
    rows = []
    numbers = {token: number for number, token in enumerate(model.text.vocabulary)}
    for text in texts:
        scans = [tokenizer.scan([x]) for x in split_fields(text, len(model.text.fields) or 1)]
        ids = [
            [numbers.get(x, 1) for x in spellings(scan, np.arange(len(scan.hashes)))]
            for scan in scans
        ]
        keys = list(map(_ngram_keys, scans))
        total = _network_logits(model.network, ids) + _head_logits(
            model.ngrams, [x for own in keys for x in own]
        )
        for field in range(len(model.text.fields)):
            total += _head_logits(model.ngrams, [x ^ int(field_salt(field)) for x in keys[field]])
        if model.words and model.words.network:
            total += _network_logits(
                model.words.network, [_word_ids(model.words, x) for x in scans]
            )
        rows.append(total / model.calibration.temperature)
    return np.array(rows)
