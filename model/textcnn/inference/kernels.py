"""From code points to probabilities, in compiled code. Each text is computed on its own."""

import math

import numpy as np

from textcnn import simd
from textcnn.arrays import Array
from textcnn.inference.decision import FAMILIARITY, TOKENS, UNKNOWN_TOKENS
from textcnn.inference.tables import CLASS_BLOCK, FILTER_BLOCK, Tables
from textcnn.jit import compiled
from textcnn.text.hashing import find_rows
from textcnn.text.ngrams import ngrams, ngrams_between
from textcnn.text.scanner import Scan, folded_size, scan
from textcnn.text.vocabulary import UNK, token_ids

_TOKENS_AT_ONCE = 1 << 14
_NOVELTY_WEIGHT = 4.0
_LOWEST_LOGIT = -60.0  # below the top one


@compiled
def pool(responses: Array, widths: Array, filter_bias: Array, ids: Array, offsets: Array) -> Array:
    """relu(bias + best window) for each text and filter, as int16.

    A window's response is the sum of its tokens' table rows. Windows hang over both ends of a text.
    """
    texts, count = len(offsets) - 1, responses.shape[2]
    stride = responses.shape[1] * count
    pooled = np.zeros((texts, len(filter_bias)), np.int16)
    zero = simd.splat(np.int16(0))
    # A text's row addresses, between margins of PAD, whose row is all zeros.
    margin = widths.max() - 1
    longest = 0
    for text in range(texts):
        longest = max(longest, offsets[text + 1] - offsets[text])
    rows = np.zeros(longest + 2 * margin, np.int64)
    for text in range(texts):
        low, length = offsets[text], offsets[text + 1] - offsets[text]
        for at in range(length + margin):
            rows[np.uint64(margin + at)] = ids[np.uint64(low + at)] * stride if at < length else 0
        slab = 0
        for branch in range(len(widths) if length else 0):
            width = widths[branch]
            for block in range(0, count, FILTER_BLOCK):
                column = slab * count + block
                best = simd.splat(np.int16(-16_000))
                for start in range(margin - width + 1, margin + length):
                    total = simd.load(responses, rows[np.uint64(start)] + column)
                    if width > 1:  # Unrolled for the usual widths; the tests are loop-invariant.
                        place = rows[np.uint64(start + 1)] + column + count
                        total = simd.add(total, simd.load(responses, place))
                    if width > 2:
                        place = rows[np.uint64(start + 2)] + column + 2 * count
                        total = simd.add(total, simd.load(responses, place))
                    for part in range(3, width):
                        place = rows[np.uint64(start + part)] + column + part * count
                        total = simd.add(total, simd.load(responses, place))
                    best = simd.maximum(total, best)
                feature = branch * count + block
                best = simd.maximum(simd.add(best, simd.load(filter_bias, feature)), zero)
                simd.store(pooled, text * len(filter_bias) + feature, best)
            slab += width
    return pooled


@compiled
def output_layer(pooled: Array, output: Array, affine: Array) -> Array:
    """bias + output . pooled, summed in int32, which compiles to one multiply-add for 16 pairs."""
    logits = np.empty((len(pooled), len(output)))
    for text in range(len(pooled)):
        for label in range(len(output)):
            total = np.int32(0)
            for f in range(pooled.shape[1]):
                total = np.int32(total + np.int32(pooled[text, f]) * np.int32(output[label, f]))
            logits[text, label] = total * affine[0, label] + affine[1, label]
    return logits


@compiled
def ngram_sums(table: Array, rows: Array, offsets: Array) -> Array:
    """For each text, the sum of the table rows of its distinct, known n-grams."""
    texts, width = len(offsets) - 1, table.shape[1]
    sums = np.empty((texts, width), np.float32)
    most = 0
    for text in range(texts):
        most = max(most, offsets[text + 1] - offsets[text])
    slots = 64
    while slots < 8 * min(most, len(table)):
        slots *= 2
    # An open-address set. An entry names its text, so earlier texts' entries count as empty.
    met, mask = np.full(slots, -1, np.int64), np.uint64(slots - 1)
    distinct = np.empty(most + 1, np.int64)
    for text in range(texts):
        count, floor = 0, text << 32
        for i in range(offsets[text], offsets[text + 1]):
            row = np.int64(rows[np.uint64(i)])
            entry, at = floor + row + 1, np.uint64(row) & mask
            while (met[at] >= floor) & (met[at] != entry):
                at = (at + np.uint64(1)) & mask
            distinct[np.uint64(count)] = row * width
            count += (met[at] != entry) & (row >= 0)
            met[at] = entry
        for block in range(0, width, CLASS_BLOCK):
            total = simd.splat(np.float32(0))
            for i in range(count):
                total = simd.add(total, simd.load(table, distinct[i] + block))
            simd.store(sums, text * width + block, total)
    return sums


@compiled
def logits_of(tables: Tables, ids: Array, offsets: Array, rows: Array, row_offsets: Array) -> Array:
    pooled = pool(tables.responses, tables.widths, tables.filter_bias, ids, offsets)
    logits = output_layer(pooled, tables.output, tables.affine)
    sums, classes = ngram_sums(tables.ngram_rows, rows, row_offsets), logits.shape[1]
    for text in range(len(logits)):
        if sums[text, classes] > 0:
            scale = 1 / math.sqrt(sums[text, classes])
            for label in range(classes):
                logits[text, label] += sums[text, label] * scale
    return logits


@compiled
def _exp_in_place(values: Array) -> None:
    """exp of values at most 0, to 1e-11, as (exp(x / 256)) ** 256. Libm's can't vectorise."""
    for i in range(len(values)):
        x = max(values[i], _LOWEST_LOGIT) * (1 / 256)
        y = 1 / 362_880
        for factorial in (40_320, 5_040, 720, 120, 24, 6, 2, 1, 1):
            y = y * x + 1 / factorial
        for _ in range(8):
            y *= y
        values[i] = y


@compiled
def _ngram_rows(tables: Tables, found: Scan, ids: Array) -> tuple[Array, Array, Array]:
    """The table rows of the n-grams, where each text's begin, and each text's unknown tokens.

    A token is unknown if neither head knows it. A very long text, which always comes alone, goes
    in parts, and each of its rows is kept once.
    """
    texts = len(found.offsets) - 1
    unknown = np.zeros(texts, np.int64)
    if texts > 1 or len(ids) <= _TOKENS_AT_ONCE:
        grams = ngrams(found)
        rows = find_rows(tables.ngram_slots, grams.keys)
        for text in range(texts):
            low, first, count = found.offsets[text], grams.offsets[text], 0
            for at in range(found.offsets[text + 1] - low):
                count += (ids[np.uint64(low + at)] == UNK) & (rows[np.uint64(first + at)] < 0)
            unknown[text] = count
        return rows, grams.offsets, unknown
    present = np.zeros(len(tables.ngram_rows), np.bool_)  # The spare last entry takes row -1.
    for begin in range(0, len(ids), _TOKENS_AT_ONCE):
        stop = min(begin + _TOKENS_AT_ONCE, len(ids))
        rows = find_rows(tables.ngram_slots, ngrams_between(found, begin, stop).keys)
        for row in rows:
            present[row] = True
        for at in range(stop - begin):
            unknown[0] += (ids[begin + at] == UNK) & (rows[at] < 0)
    rows = np.flatnonzero(present[:-1]).astype(np.int32)
    return rows, np.array([0, len(rows)]), unknown


@compiled
def fill_scores(tables: Tables, found: Scan, probabilities: Array, signals: Array) -> None:
    """Familiarity is the log-sum-exp of the logits, less a penalty for unknown tokens."""
    ids = token_ids(tables.token_slots, found.hashes)
    rows, row_offsets, unknown_tokens = _ngram_rows(tables, found, ids)
    logits = logits_of(tables, ids, found.offsets, rows, row_offsets)
    texts, classes = logits.shape
    for text in range(texts):
        top = logits[text, 0]
        for label in range(classes):
            top = logits[text, label] if logits[text, label] > top else top
        for label in range(classes):
            logits[text, label] -= top
        signals[text, FAMILIARITY] = top
    _exp_in_place(logits.reshape(texts * classes))
    for text in range(texts):
        total = 0.0
        for label in range(classes):
            total += logits[text, label]
        for label in range(classes):
            probabilities[text, label] = logits[text, label] * (1 / total)
        tokens, unknown = found.offsets[text + 1] - found.offsets[text], unknown_tokens[text]
        signals[text, TOKENS], signals[text, UNKNOWN_TOKENS] = tokens, unknown
        signals[text, FAMILIARITY] += math.log(total) - _NOVELTY_WEIGHT * unknown / max(tokens, 1)


@compiled
def classify(
    codes: Array, lengths: Array, probabilities: Array, signals: Array, index: Array,
    characters: Array, rules: Array, *tables: Array,
) -> bool:  # fmt: skip
    """Fill `probabilities` and `signals`, or give False if the character table lacks a character.

    The tables come one by one, since Numba takes microseconds to recognise a named tuple.
    """
    size = folded_size(codes, index)
    if size >= 0:
        found = scan(codes, lengths, index, characters, rules, size)
        fill_scores(Tables(*tables), found, probabilities, signals)
    return size >= 0
