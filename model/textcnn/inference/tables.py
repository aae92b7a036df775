"""Turning stored factors into the tables that the kernels look things up in."""

from typing import NamedTuple

import numpy as np

from textcnn.artifact.sections import Model, NetworkSection
from textcnn.base.arrays import (
    AnyArray,
    Bytes1d,
    Floats1d,
    Floats2d,
    Floats3d,
    Hashes1d,
    Ints1d,
    Ints2d,
    Ints3d,
)
from textcnn.errors import ModelFileError
from textcnn.text.hashing import build_slots
from textcnn.text.ngrams import count_weights
from textcnn.text.phrase_search import phrase_table
from textcnn.text.tokenizer import Tokenizer
from textcnn.text.vocabulary import UNK, Vocabulary

FILTER_BLOCK = 64  # int16 lanes; also the bytes of a cache line
CLASS_BLOCK = 16  # float32 lanes
LARGEST_TABLE = 1_000_000_000  # bytes
_ROWS_AT_ONCE = 1024


class Tables(NamedTuple):
    token_slots: Hashes1d
    # (vocabulary, sum of widths, filters) int8: what a token adds to a filter from each position.
    responses: Ints3d
    widths: Ints1d
    filter_bias: Ints1d  # (widths * filters,) int16, in the units of `responses`
    output: Ints2d  # (classes, fields * widths * filters) int16
    affine: Floats2d  # (2, classes) float64: the value of one unit of `output`, and the bias
    ngram_slots: Hashes1d
    # (first ngrams + 1, padded classes + 1) float32: weights, then idf squared
    ngram_rows: Floats2d
    # For each other n-gram: idf squared, the weight of all classes, then pairs of a class and more
    ngram_lists: Floats1d
    list_starts: Ints1d
    count_weights: Floats1d
    rule_table: Hashes1d


class WordTables(NamedTuple):
    """The lexicon, and the fields of `Tables` that the word network has too."""

    slots: Hashes1d
    costs: Bytes1d
    ids: Ints1d  # (words + 1,) The last is for a token that is no word.
    responses: Ints3d
    widths: Ints1d
    filter_bias: Ints1d
    output: Ints2d
    affine: Floats2d


def _aligned(shape: tuple[int, ...], dtype: type) -> AnyArray:
    """Zeros that begin on a cache line, so that no block straddles two."""
    size = int(np.prod(shape)) * np.dtype(dtype).itemsize
    raw = np.zeros(size + FILTER_BLOCK, np.uint8)
    start = -raw.ctypes.data % FILTER_BLOCK
    return raw[start : start + size].view(dtype).reshape(shape)


def _round_up(count: int, block: int) -> int:
    return -(-count // block) * block


def build_tables(model: Model, tokenizer: Tokenizer) -> Tables:
    head, temperature, classes = model.ngrams, model.calibration.temperature, len(model.labels)
    first, squares = len(head.weights), head.idf.astype(np.float32) ** 2
    scale = head.weights_scale.astype(np.float32) / np.float32(temperature)
    rows = _aligned((first + 1, _round_up(classes + 1, CLASS_BLOCK)), np.float32)
    rows[:first, :classes], rows[:first, classes] = head.weights * scale[:first], squares[:first]
    starts = np.append(0, np.cumsum(2 + 2 * head.sizes.astype(np.int64)))
    lists, owner = (
        np.empty(starts[-1], np.float32),
        np.repeat(np.arange(len(head.sizes)), head.sizes),
    )
    lists[starts[:-1]], lists[starts[:-1] + 1] = squares[first:], head.rest * scale[first:, 0]
    places, (numbers, weights) = 2 * (np.arange(len(owner)) + owner + 1), head.listed_pairs()
    lists[places], lists[places + 1] = (
        numbers,
        (weights - head.rest[owner]) * scale[first + owner, 0],
    )
    return Tables(
        Vocabulary(model.text.vocabulary).slots,
        *_network_tables(model.network, temperature),
        build_slots(head.keys),
        rows,
        lists,
        starts.astype(np.int32),
        count_weights(head.counts),
        phrase_table(
            tokenizer.scan([x.phrase for x in model.rules]), [x.equals for x in model.rules]
        ),
    )


def build_word_tables(model: Model) -> WordTables | None:
    if not (model.words and model.words.network):
        return None
    words, network = (
        model.words,
        _network_tables(model.words.network, model.calibration.temperature),
    )
    ids = np.append(words.ids, UNK).astype(np.int32)
    return WordTables(build_slots(words.keys), words.costs.copy(), ids, *network)


def _network_tables(
    network: NetworkSection, temperature: float
) -> tuple[Ints3d, Ints1d, Ints1d, Ints2d, Floats2d]:
    widths = np.array(network.widths, np.int64)
    classes, count = len(network.output), network.filters.shape[1]
    responses, step = _responses(network, widths)
    padding = ((0, 0), (0, responses.shape[2] - count))
    filter_bias = np.pad(np.rint(network.filter_bias / step), padding)

    output: AnyArray = network.output * network.output_scale.astype(np.float64)
    output = output.reshape(classes, -1, len(widths), count) * step / temperature
    output = np.pad(output, ((0, 0), (0, 0), *padding)).reshape(classes, -1)
    # The finest unit with which a weight fits int16 and the largest possible sum fits int32.
    ceiling = np.maximum(127 * widths[:, None] + filter_bias, 0).ravel()
    ceiling = np.tile(ceiling, output.shape[1] // len(ceiling))  # for each field
    unit = np.maximum(np.abs(output).max(1) / 32_000, np.abs(output) @ ceiling / 2**30) + 1e-30

    return (
        responses,
        widths,
        filter_bias.astype(np.int16).ravel(),
        np.rint(output / unit[:, None]).astype(np.int16),
        np.stack([unit, network.bias.astype(np.float64) / temperature]),
    )


def _responses(network: NetworkSection, widths: Ints1d) -> tuple[Ints3d, Floats2d]:
    """embedding @ filters as int8, and for each (width, filter) the value of one step."""
    slabs, count, dim = network.filters.shape
    tokens, padded = len(network.embedding), _round_up(count, FILTER_BLOCK)
    if tokens * slabs * padded > LARGEST_TABLE:
        raise ModelFileError(
            f"This model's look-up table would pass the limit of {LARGEST_TABLE // 10**6} MB. "
            "Train with a lower train.max_vocabulary, train.filters or train.widths."
        )
    filters = network.filters.reshape(-1, dim).T.astype(np.float32)
    filter_scale = network.filters_scale.reshape(slabs, count).astype(np.float32)
    parts = [slice(start, start + _ROWS_AT_ONCE) for start in range(0, tokens, _ROWS_AT_ONCE)]

    def product(part: slice) -> Floats3d:
        # Sums of int8 products are exact in float32, so every machine builds the same table.
        whole: Floats2d = network.embedding[part].astype(np.float32) @ filters
        whole *= network.embedding_scale[part].astype(np.float32)
        return whole.reshape(-1, slabs, count)

    largest = np.max([np.abs(product(part)).max(0) for part in parts], axis=0) * filter_scale
    step = np.maximum.reduceat(largest, np.cumsum(widths) - widths) / np.float32(127)
    step = np.maximum(step, np.abs(network.filter_bias) / np.float32(16_000) + np.float32(1e-12))
    factor = filter_scale / np.repeat(step, widths, axis=0)
    table = _aligned((tokens, slabs, padded), np.int8)
    for part in parts:
        table[part, :, :count] = np.rint(product(part) * factor)
    return table, step
