"""Sharing `train.max_size` among the parts of a model file, and pruning a network to its share."""

import json
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from textcnn.errors import SettingsError
from textcnn.inference.features import TextFeatures
from textcnn.settings import TrainSettings
from textcnn.training.network import TextCNN

_HEADER_BYTES = 42_000  # the script table, the probes, the provenance and the list of arrays
_BYTES_A_CLASS = 250  # probe answers, thresholds and the bias
_BYTES_A_CODE = 13
_HELD_OUT_SHARE, _BLOOM_SHARE = 0.1, 0.05
_NETWORK_SHARE = 0.4  # of what is left, when there is an n-gram head to take the rest
_FILTER_SHARE = 0.3  # of the network's bytes, once it has to shrink
_FEWEST_BYTES = 20_000


@dataclass(frozen=True)
class Budget:
    settings: TrainSettings
    classes: int
    kept_rows: int
    bloom_bytes: int
    weight_bytes: int

    @classmethod
    def plan(
        cls,
        settings: TrainSettings,
        labels: Sequence[str],
        rows: int,
        validation_rows: int,
        codes: int = 0,
    ) -> "Budget":
        size, classes = int(settings.max_size), len(labels)
        row_bytes = 2 * classes + 8 + 2 * TextFeatures.itemsize
        kept_rows = min(validation_rows, max(int(size * _HELD_OUT_SHARE / row_bytes), 1))
        bloom_bytes = int(size * _BLOOM_SHARE)
        fixed = _HEADER_BYTES + 4 * rows + sum(_BYTES_A_CLASS + 4 * _stored(x) for x in labels)
        fixed += _BYTES_A_CODE * codes
        weight_bytes = size - fixed - kept_rows * row_bytes - bloom_bytes
        if weight_bytes < _FEWEST_BYTES + 40 * classes:
            least = (fixed + _FEWEST_BYTES + 40 * classes) / (1 - _HELD_OUT_SHARE - _BLOOM_SHARE)
            raise SettingsError(
                f"A model of {rows:,} rows and {classes} classes does not fit in {size:,} bytes. "
                f"Set --max-size (train.max_size) to at least {least // 1000 + 1:.0f}kB."
            )
        return cls(settings, classes, kept_rows, bloom_bytes, weight_bytes)

    def network_size(self, tokens: Sequence[str]) -> tuple[int, int]:
        """How many of `tokens`, from the start, and how many filters of each width fit."""
        allowed = self._network_bytes()
        spare = max(allowed - self._token_bytes(tokens)[-1], allowed * _FILTER_SHARE)
        filters = int(np.clip(spare // self._filter_bytes(), 1, self.settings.filters))
        return self.token_room(tokens, filters), filters

    def token_room(self, tokens: Sequence[str], filters: int) -> int:
        room = self._network_bytes() - filters * self._filter_bytes()
        return max(int(np.searchsorted(self._token_bytes(tokens), room, side="right")), 2)

    def ngram_room(self, tokens: Sequence[str], filters: int) -> int:
        used = self._token_bytes(tokens)[-1] + filters * self._filter_bytes()
        return max(int(self.weight_bytes - used) // (self.classes + 8), 1)

    def _network_bytes(self) -> float:
        return self.weight_bytes * (_NETWORK_SHARE if self.settings.ngram_head else 1)

    def _token_bytes(self, tokens: Sequence[str]) -> np.ndarray:
        return np.cumsum([self.settings.embedding_dim + 3 + _stored(token) for token in tokens])

    def _filter_bytes(self) -> int:
        widths = self.settings.widths
        return sum(widths) * (self.settings.embedding_dim + 2) + len(widths) * (4 + self.classes)


def _stored(text: str) -> int:
    """Bytes in the header, which is JSON inside JSON."""
    return len(json.dumps(json.dumps(text, ensure_ascii=False), ensure_ascii=False).encode()) - 6


@torch.no_grad()
def prune(network: TextCNN, pooled: Tensor, tokens: int, filters: int) -> TextCNN:
    """Keep the first `tokens` embeddings and, of each width, the filters that move logits most."""
    branches, classes = len(network.widths), network.output.out_features
    weight = network.output.weight - network.output.weight.mean(0)
    effect = (weight.norm(dim=0) * pooled.std(0, correction=0)).view(branches, -1)
    kept = effect.topk(filters).indices.sort().values  # (branches, filters)
    columns = (kept + torch.arange(branches, device=kept.device)[:, None] * effect.shape[1]).ravel()
    slabs = network.slabs()
    smaller = TextCNN(
        tokens,
        classes,
        embedding_dim=network.embedding.embedding_dim,
        widths=network.widths,
        filters=filters,
        dropout=network.dropout,
        basis=network.basis[:tokens],
    ).to(kept.device)
    smaller.embedding.weight.copy_(network.embedding.weight[:tokens])
    smaller.projection.copy_(network.projection)
    smaller.filters.copy_(torch.cat([part[:, own] for part, own in zip(slabs, kept, strict=True)]))
    smaller.filter_bias.copy_(network.filter_bias.gather(1, kept))
    smaller.output.weight.copy_(weight[:, columns])
    # The bias takes over what the dropped filters added on average.
    average = pooled.mean(0)
    smaller.output.bias.copy_(
        network.output.bias + weight @ average - weight[:, columns] @ average[columns]
    )
    return smaller
