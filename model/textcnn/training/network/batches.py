"""A network's input: packed for the CPU, padded and kept on the device for CUDA."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np
import torch
from torch import Tensor

from textcnn.base.arrays import Floats2d, Ints1d
from textcnn.text.vocabulary import PAD, UNK
from textcnn.training.network.cpu_pool import Windows, sparse_pool
from textcnn.training.network.module import TextCNN


@dataclass(frozen=True)
class Examples:
    """Token ids end to end, with what each row should be classified as."""

    ids: Ints1d  # (tokens,)
    offsets: Ints1d  # (rows * fields + 1,)
    targets: Floats2d  # (rows, classes) float32 probabilities: one-hot, or a teacher's
    fields: int = 1

    def parts(self, rows: Ints1d) -> Ints1d:
        """Where the fields of these rows stand in `offsets`."""
        return (rows[:, None] * self.fields + np.arange(self.fields)).ravel()


@dataclass(frozen=True)
class Batch:
    """Token vectors, and the function from them (or a perturbed copy) to pooled features."""

    vectors: Tensor  # (tokens, dim)
    pool: Callable[[Tensor], Tensor]
    targets: Tensor


class Batches(Protocol):
    targets: Tensor

    def take(self, network: TextCNN, rows: Ints1d, token_dropout: float = 0.0) -> Batch: ...


class PackedBatches:
    def __init__(self, examples: Examples) -> None:
        self._examples = examples
        self.targets = torch.from_numpy(examples.targets)

    def take(self, network: TextCNN, rows: Ints1d, token_dropout: float = 0.0) -> Batch:
        source = self._examples
        parts = self._examples.parts(rows)
        starts = source.offsets[parts]
        lengths = source.offsets[parts + 1] - starts
        offsets = np.concatenate([[0], np.cumsum(lengths)])
        ids = source.ids[np.arange(offsets[-1]) + np.repeat(starts - offsets[:-1], lengths)]
        if token_dropout:
            ids[torch.rand(len(ids)).numpy() < token_dropout] = UNK
        distinct, places = np.unique(ids, return_inverse=True)
        windows = Windows(
            *(np.asarray(x, np.int32) for x in (network.widths, np.append(places, 0), offsets))
        )
        return Batch(
            network.embed(torch.from_numpy(distinct)),
            lambda vectors: sparse_pool(
                vectors, network.filters, network.filter_bias, windows
            ).reshape(len(rows), -1),
            torch.from_numpy(source.targets[rows]),
        )


class PaddedBatches:
    def __init__(self, examples: Examples, device: torch.device) -> None:
        self._lengths = np.diff(examples.offsets)
        self._parts = examples.parts
        # The spare PAD at the end is what positions past the end of a text read.
        self._ids = torch.as_tensor(np.append(examples.ids, PAD), device=device).long()
        self._offsets = torch.as_tensor(examples.offsets, device=device)
        self.targets = torch.as_tensor(examples.targets, device=device)

    def take(self, network: TextCNN, rows: Ints1d, token_dropout: float = 0.0) -> Batch:
        device = self._ids.device
        parts = self._parts(rows)
        longest = max(int(self._lengths[parts].max()), 1)
        if device.type == "cuda":  # With few shapes, the allocator can reuse its blocks.
            longest = 1 << max(longest - 1, 15).bit_length()
        chosen = torch.from_numpy(parts).to(device, non_blocking=True)
        places = self._offsets[chosen, None] + torch.arange(longest, device=device)
        inside = places < self._offsets[chosen + 1, None]
        ids = self._ids[torch.where(inside, places, -1)]
        if token_dropout:
            dropped = torch.rand(ids.shape, device=device) < token_dropout
            ids = ids.masked_fill(dropped & inside, UNK)
        return Batch(
            network.embed(),
            lambda vectors: network.pool(vectors, ids).reshape(len(rows), -1),
            self.targets[chosen[:: network.fields] // network.fields],
        )


def batches_for(examples: Examples, device: torch.device) -> Batches:
    return PackedBatches(examples) if device.type == "cpu" else PaddedBatches(examples, device)
