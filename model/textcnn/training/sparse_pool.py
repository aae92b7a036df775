"""Convolution, ReLU and max-pooling on the CPU, without padding and with a sparse backward pass.

Only a batch's distinct tokens are multiplied by the filters. A window's response is then a sum of
rows of that product, and the gradient flows through each filter's winning window alone.
"""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from textcnn.base.arrays import Floats1d, Floats2d, Floats3d, Ints1d, Ints3d
from textcnn.training import simd
from textcnn.training.jit import compiled

BLOCK = 16  # float32 lanes


@compiled
def _pool(
    table: Floats1d, bias: Floats2d, widths: Ints1d, rows: Ints1d, offsets: Ints1d
) -> tuple[Floats3d, Ints3d]:
    """For each text and filter, relu(bias + best window) and where that window starts.

    `table` is (distinct tokens, slabs * filters), followed by one spare block so that the last
    load stays inside it. `rows` is the table row of each token. A window may start before its text.
    """
    texts, count = len(offsets) - 1, bias.shape[1]
    stride = widths.sum() * count
    pooled = np.zeros((texts, len(widths), count), np.float32)
    starts = np.zeros((texts, len(widths), count), np.int32)
    responses, winners = np.empty(count + BLOCK, np.float32), np.empty(count + BLOCK, np.int32)
    for text in range(texts):
        low, high = offsets[text], offsets[text + 1]
        slab = 0
        for branch in range(len(widths) if high > low else 0):
            width = widths[branch]
            for block in range(0, count, BLOCK):
                best, winner = simd.splat(np.float32(-np.inf)), simd.splat(np.int32(0))
                for start in range(low - width + 1, high):
                    total = simd.splat(np.float32(0))
                    for at in range(max(start, low), min(start + width, high)):
                        column = (slab + at - start) * count + block
                        place = rows[np.uint64(at)] * stride + column
                        total = simd.add(total, simd.load(table, place))
                    winner = simd.where_greater(total, best, simd.splat(np.int32(start)), winner)
                    best = simd.maximum(total, best)
                simd.store(responses, block, best)
                simd.store(winners, block, winner)
            for f in range(count):
                pooled[text, branch, f] = max(responses[f] + bias[branch, f], np.float32(0))
                starts[text, branch, f] = winners[f]
            slab += width
    return pooled, starts


@compiled
def _spread(
    gradient: Floats3d, starts: Ints3d, vectors: Floats2d, filters: Floats3d,
    widths: Ints1d, rows: Ints1d, offsets: Ints1d,
) -> tuple[Floats2d, Floats3d]:  # fmt: skip
    """Send (branches, filters, texts) gradients to the tokens and slabs of the winning windows."""
    to_vectors, to_filters = np.zeros_like(vectors), np.zeros_like(filters)
    count, dim = filters.shape[1:]
    whole = dim - dim % BLOCK
    active = np.empty(gradient.shape[2] + 1, np.int64)
    slab = 0
    for branch in range(len(widths)):
        for f in range(count):
            active_count = 0
            for text in range(gradient.shape[2]):  # No branch: half are zero, at random.
                active[active_count] = text
                active_count += gradient[branch, f, text] != 0
            for part in range(widths[branch]):
                weights = ((slab + part) * count + f) * dim
                for i in range(active_count):
                    text = active[i]
                    at = starts[text, branch, f] + part
                    if at < offsets[text] or at >= offsets[text + 1]:
                        continue
                    amount, row = gradient[branch, f, text], rows[at]
                    scale = simd.splat(amount)
                    for d in range(0, whole, BLOCK):
                        simd.add_scaled(to_vectors, row * dim + d, scale, filters, weights + d)
                        simd.add_scaled(to_filters, weights + d, scale, vectors, row * dim + d)
                    for d in range(whole, dim):
                        to_vectors[row, d] += amount * filters[slab + part, f, d]
                        to_filters[slab + part, f, d] += amount * vectors[row, d]
        slab += widths[branch]
    return to_vectors, to_filters


class _SparsePool(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, vectors: Tensor, filters: Tensor, bias: Tensor, *layout: Ints1d
    ) -> Tensor:
        tokens, slabs = vectors.detach().numpy(), filters.detach().numpy()
        weights = slabs.reshape(-1, slabs.shape[2])
        table = np.empty(len(tokens) * len(weights) + BLOCK, np.float32)
        table[-BLOCK:] = 0
        np.matmul(tokens, weights.T, out=table[:-BLOCK].reshape(len(tokens), len(weights)))
        pooled, starts = _pool(table, bias.detach().numpy(), *layout)
        ctx.saved = pooled > 0, (starts, tokens, slabs, *layout)
        return torch.from_numpy(pooled).flatten(1)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> Any:
        fired, arguments = ctx.saved
        passed = gradient.numpy().reshape(fired.shape) * fired
        gradients = *_spread(passed.transpose(1, 2, 0).copy(), *arguments), passed.sum(0)
        return *map(torch.from_numpy, gradients), None, None, None


def sparse_pool(
    vectors: Tensor, filters: Tensor, bias: Tensor, widths: Ints1d, rows: Ints1d, offsets: Ints1d
) -> Tensor:
    """What `TextCNN.pool` gives, for texts packed end to end as `rows` of `vectors`."""
    pooled: Tensor = _SparsePool.apply(vectors, filters, bias, widths, rows, offsets)  # type: ignore[no-untyped-call]
    return pooled
