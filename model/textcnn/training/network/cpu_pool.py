"""`TextCNN.pool` as the C core computes it on a CPU: without padding, and with a sparse gradient.

Only a batch's distinct tokens are multiplied by the filters. A window's response is then a sum of
rows of that product, and the gradient flows through each filter's best window alone.
"""

from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from textcnn.base.arrays import Array1d
from textcnn.base.native import call, core

_SPARE = 32  # RESPONSE_BLOCK in core/python/training_kernels.h


class Windows(NamedTuple):
    """Texts end to end, and the widths of the filters that slide over them."""

    widths: Array1d[np.int32]
    rows: Array1d[np.int32]  # for each token, its row among the vectors; then a spare one
    offsets: Array1d[np.int32]  # (texts + 1,)


class _Pool(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, vectors: Tensor, filters: Tensor, bias: Tensor, windows: Windows
    ) -> Tensor:
        texts = len(windows.offsets) - 1
        shape = np.array([texts, len(bias), *filters.shape[1:]], np.int32)
        weights = filters.flatten(0, 1)
        responses = torch.empty(len(vectors) * len(weights) + _SPARE)
        responses[-_SPARE:] = 0
        np.matmul(
            vectors.detach().numpy(),
            weights.detach().numpy().T,
            out=responses[:-_SPARE].view(len(vectors), len(weights)).numpy(),
        )
        pooled = np.empty((texts, bias.numel()), np.float32)
        starts = np.empty(pooled.shape, np.int32)
        call(
            core.tools_pool,
            shape,
            *windows,
            responses.numpy(),
            bias.detach().numpy(),
            pooled,
            starts,
        )
        ctx.saved = (
            shape,
            windows,
            pooled > 0,
            starts,
            vectors.detach().numpy(),
            filters.detach().numpy(),
        )
        return torch.from_numpy(pooled)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> Any:
        shape, windows, fired, starts, *inputs = ctx.saved
        passed = gradient.numpy() * fired
        gradients = [np.zeros_like(x) for x in inputs]
        scratch = np.empty(len(passed), np.int32), np.empty(len(passed), np.float32)
        by_filter = passed.T.copy(), starts.T.copy()
        call(core.tools_spread, shape, *windows, *by_filter, *inputs, *gradients, *scratch)
        to_bias = passed.sum(0).reshape(shape[1], -1)
        return *map(torch.from_numpy, (*gradients, to_bias)), None


def sparse_pool(vectors: Tensor, filters: Tensor, bias: Tensor, windows: Windows) -> Tensor:
    pooled: Tensor = _Pool.apply(
        vectors.contiguous(), filters.contiguous(), bias.contiguous(), windows
    )  # type: ignore[no-untyped-call]
    return pooled
