"""Sharing a logit among the tokens of a text."""

import math

import numpy as np

from textcnn.base import simd
from textcnn.base.arrays import Floats1d, Ints1d, Ints2d
from textcnn.base.jit import compiled
from textcnn.inference.kernels import pool
from textcnn.inference.tables import FILTER_BLOCK, Tables, WordTables
from textcnn.text.hashing import find_rows
from textcnn.text.ngrams import MOST_COUNTED, PAIR, SKIP, Ngrams, ngrams
from textcnn.text.scanner import Scan
from textcnn.text.vocabulary import PAD, token_ids
from textcnn.text.words import Words

_LAP_BITS = 14
_LAP_MASK = (1 << _LAP_BITS) - 1


@compiled
def add_filter_scores(
    tables: Tables | WordTables, ids: Ints1d, label: int, field: int, scores: Floats1d
) -> None:
    """Share each filter's part of the logit among its winning window's tokens, as they drove it."""
    responses, count, length = tables.responses, tables.responses.shape[2], len(ids)
    pooled = pool(responses, tables.widths, tables.filter_bias, ids, np.array([0, length]))[0]
    winners = np.empty(count, np.int16)
    laps, slab = np.zeros(count, np.int16), 0  # A position is kept in two int16 lanes.
    for branch in range(len(tables.widths) if length else 0):
        width, base = tables.widths[branch], branch * count
        for block in range(0, count, FILTER_BLOCK):
            best = winner = lap = simd.splat(np.int16(-16_000))
            for start in range(1 - width, length):
                total = simd.splat(np.int16(0))
                for at in range(max(start, 0), min(start + width, length)):
                    place = (ids[at] * responses.shape[1] + slab + at - start) * count + block
                    total = simd.add(total, simd.load(responses, place))
                winner = simd.where_greater(
                    total, best, simd.splat(np.int16(start & _LAP_MASK)), winner
                )
                lap = simd.where_greater(total, best, simd.splat(np.int16(start >> _LAP_BITS)), lap)
                best = simd.maximum(total, best)
            simd.store(winners, block, winner)
            simd.store(laps, block, lap)
        for f in range(count):
            if pooled[base + f] == 0:
                continue
            score = (
                np.float64(pooled[base + f]) * tables.output[label, field * len(pooled) + base + f]
            )
            start = (np.int64(laps[f]) << _LAP_BITS) + winners[f]
            low, high, drive = max(start, 0), min(start + width, length), 0.0
            for at in range(low, high):
                drive += max(responses[ids[at], slab + at - start, f], 0) + 0.01
            score *= tables.affine[0, label] / drive
            for at in range(low, high):
                scores[at] += score * (max(responses[ids[at], slab + at - start, f], 0) + 0.01)
        slab += width


@compiled
def ngram_ends(grams: Ngrams, length: int) -> Ints2d:
    """The first and the last token of each n-gram of one text. The text's edge is no token."""
    ends = np.empty((2, len(grams.keys)), np.int64)
    for i in range(len(grams.keys)):
        kind, left = grams.kinds[i], grams.tokens[i]
        right = left + (kind if kind in (PAIR, SKIP) else 0)
        left, right = (right if left < 0 else left), (left if right >= length else right)
        ends[0, i], ends[1, i] = min(left, length - 1), max(right, 0)
    return ends


@compiled
def _ngram_weight(tables: Tables, row: int, label: int) -> tuple[float, float]:
    """An n-gram's idf squared, and its weight for `label`."""
    first, lists = len(tables.ngram_rows) - 1, tables.ngram_lists
    if row < first:
        return tables.ngram_rows[row, len(tables.output)], tables.ngram_rows[row, label]
    start = tables.list_starts[row - first]
    weight = lists[start + 1]
    for pair in range(start + 2, tables.list_starts[row - first + 1], 2):
        weight += lists[pair + 1] * (lists[pair] == label)
    return lists[start], weight


@compiled
def ngram_scores(tables: Tables, rows: Ints1d, ends: Ints2d, label: int, length: int) -> Floats1d:
    """Each token's share of what these n-grams add to the logit."""
    scores, order = np.zeros(length), np.argsort(rows)
    squares, start = 0.0, 0
    while start < len(order):  # The repeats of an n-gram share what it adds.
        row, end = rows[order[start]], start
        while end < len(order) and rows[order[end]] == row:
            end += 1
        if row >= 0:
            square, weight = _ngram_weight(tables, row, label)
            times = tables.count_weights[min(end - start, MOST_COUNTED)]
            squares += times * times * square
            half = times * weight / (2 * (end - start))
            for i in range(start, end):
                scores[ends[0, order[i]]] += half
                scores[ends[1, order[i]]] += half
        start = end
    if squares > 0:
        scores /= math.sqrt(squares)
    return scores


@compiled
def exact_scores(tables: Tables, scan: Scan, label: int) -> Floats1d:
    """Each token's share of what the CNN and the n-gram head add to the logit of `label`."""
    ids, grams = token_ids(tables.token_slots, scan.hashes), ngrams(scan)
    rows = find_rows(tables.ngram_slots, grams.keys)
    scores = ngram_scores(tables, rows, ngram_ends(grams, len(ids)), label, len(ids))
    add_filter_scores(tables, ids, label, 0, scores)
    return scores


@compiled
def add_word_scores(
    tables: WordTables, words: Words, label: int, field: int, scores: Floats1d
) -> None:
    """The word network's part goes to the first token of each word. No phrase parts a word."""
    of_words = np.zeros(len(words.entries))
    add_filter_scores(tables, tables.ids[words.entries], label, field, of_words)
    for word in range(len(of_words)):
        scores[words.starts[word]] += of_words[word]


def gradcam_scores(tables: Tables, scan: Scan, label: int, field: int) -> Floats1d:
    """Grad-CAM on every branch's feature map, with each window's heat spread over its tokens.

    Max-pooling passes one gradient a filter, so a filter's mean gradient is its output weight
    divided by the number of windows.
    """
    ids = token_ids(tables.token_slots, scan.hashes)
    count, heat, slab = tables.responses.shape[2], np.zeros(len(ids)), 0
    for branch, width in enumerate(tables.widths.tolist()):
        features = slice(branch * count, (branch + 1) * count)
        padded, windows = np.pad(ids, width - 1, constant_values=PAD), len(ids) + width - 1
        of_field = tables.output[label, field * len(tables.filter_bias) :]
        weights = of_field[features] * tables.affine[0, label] / windows
        window_heat = np.empty(windows)
        for start in range(0, windows, 4096):
            stop = min(start + 4096, windows)
            parts = [tables.responses[padded[start + j : stop + j], slab + j] for j in range(width)]
            active = np.maximum(
                np.sum(parts, axis=0, dtype=np.int16) + tables.filter_bias[features], 0
            )
            window_heat[start:stop] = np.maximum(active @ weights, 0)
        heat += np.convolve(window_heat, np.ones(width) / width, "valid")
        slab += width
    return heat
