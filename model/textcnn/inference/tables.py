"""Turning stored factors into the tables that the kernels look things up in."""

from typing import NamedTuple

import numpy as np

from textcnn.arrays import Array
from textcnn.errors import ModelFileError
from textcnn.inference.model_file import ModelFile
from textcnn.text.hashing import build_slots
from textcnn.text.vocabulary import Vocabulary

FILTER_BLOCK = 64  # int16 lanes; also the bytes of a cache line
CLASS_BLOCK = 16  # float32 lanes
LARGEST_TABLE = 1_000_000_000  # bytes
_ROWS_AT_ONCE = 1024


class Tables(NamedTuple):
    token_slots: Array
    # (vocabulary, sum of widths, filters) int8: what a token adds to a filter from each position.
    responses: Array
    widths: Array
    filter_bias: Array  # (widths * filters,) int16, in the units of `responses`
    output: Array  # (classes, widths * filters) int16
    affine: Array  # (2, classes) float64: the value of one unit of `output`, and the bias
    ngram_slots: Array
    ngram_rows: Array  # (ngrams + 1, padded classes + 1) float32: weights, then idf squared


def _aligned(shape: tuple[int, ...], dtype: type) -> Array:
    """Zeros that begin on a cache line, so that no block straddles two."""
    size = int(np.prod(shape)) * np.dtype(dtype).itemsize
    raw = np.zeros(size + FILTER_BLOCK, np.uint8)
    start = -raw.ctypes.data % FILTER_BLOCK
    return raw[start : start + size].view(dtype).reshape(shape)


def _round_up(count: int, block: int) -> int:
    return -(-count // block) * block


def build_tables(model: ModelFile, vocabulary: Vocabulary) -> Tables:
    stored, widths = model.weights, np.array(model.widths, np.int64)
    classes, count = len(model.labels), stored["filters"].shape[1]
    responses, step = _responses(stored, widths)
    padding = ((0, 0), (0, responses.shape[2] - count))
    filter_bias = np.pad(np.rint(stored["filter_bias"] / step), padding)

    output = stored["output"] * stored["output_scale"].astype(np.float64)
    output = output.reshape(classes, len(widths), count) * step / model.temperature
    output = np.pad(output, ((0, 0), *padding)).reshape(classes, -1)
    # The finest unit with which a weight fits int16 and the largest possible sum fits int32.
    ceiling = np.maximum(127 * widths[:, None] + filter_bias, 0).ravel()
    unit = np.maximum(np.abs(output).max(1) / 32_000, np.abs(output) @ ceiling / 2**30) + 1e-30

    ngrams = len(stored["ngram_keys"])
    rows = _aligned((ngrams + 1, _round_up(classes + 1, CLASS_BLOCK)), np.float32)
    scale = stored["ngram_weights_scale"].astype(np.float32) / np.float32(model.temperature)
    rows[:ngrams, :classes] = stored["ngram_weights"] * scale
    rows[:ngrams, classes] = stored["ngram_idf"].astype(np.float32) ** 2
    return Tables(
        vocabulary.slots,
        responses,
        widths,
        filter_bias.astype(np.int16).ravel(),
        np.rint(output / unit[:, None]).astype(np.int16),
        np.stack([unit, stored["bias"].astype(np.float64) / model.temperature]),
        build_slots(stored["ngram_keys"]),
        rows,
    )


def _responses(stored: dict[str, Array], widths: Array) -> tuple[Array, Array]:
    """embedding @ filters as int8, and for each (width, filter) the value of one step."""
    slabs, count, dim = stored["filters"].shape
    tokens, padded = len(stored["embedding"]), _round_up(count, FILTER_BLOCK)
    if tokens * slabs * padded > LARGEST_TABLE:
        raise ModelFileError(
            f"This model's look-up table would pass the limit of {LARGEST_TABLE // 10**6} MB. "
            "Train with a lower train.max_vocabulary, train.filters or train.widths."
        )
    filters = stored["filters"].reshape(-1, dim).T.astype(np.float32)
    filter_scale = stored["filters_scale"].reshape(slabs, count).astype(np.float32)
    parts = [slice(start, start + _ROWS_AT_ONCE) for start in range(0, tokens, _ROWS_AT_ONCE)]

    def product(part: slice) -> Array:
        # Sums of int8 products are exact in float32, so every machine builds the same table.
        whole: Array = stored["embedding"][part].astype(np.float32) @ filters
        whole *= stored["embedding_scale"][part].astype(np.float32)
        return whole.reshape(-1, slabs, count)

    largest = np.max([np.abs(product(part)).max(0) for part in parts], axis=0) * filter_scale
    step = np.maximum.reduceat(largest, np.cumsum(widths) - widths) / np.float32(127)
    step = np.maximum(step, np.abs(stored["filter_bias"]) / np.float32(16_000) + np.float32(1e-12))
    factor = filter_scale / np.repeat(step, widths, axis=0)
    table = _aligned((tokens, slabs, padded), np.int8)
    for part in parts:
        table[part, :, :count] = np.rint(product(part) * factor)
    return table, step
