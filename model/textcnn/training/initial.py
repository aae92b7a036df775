"""The network that training starts from: on fixed token vectors, at random, or as another model."""

from collections.abc import Sequence

import numpy as np
import torch

from textcnn.arrays import Floats
from textcnn.inference.model_file import ModelFile
from textcnn.inference.weights import Weights
from textcnn.settings import TrainSettings
from textcnn.text.scanner import Scan
from textcnn.text.vocabulary import Vocabulary
from textcnn.training.contexts import context_vectors
from textcnn.training.network import TextCNN
from textcnn.training.pretrained import TokenVectors

_SPREAD = 0.75  # of a fixed vector's numbers, against 0.1 for a token's own embedding
_BESIDE_PRETRAINED = 0.5  # the weight of context vectors, where better ones are given


def suited_to_start(settings: TrainSettings, parent: ModelFile | None) -> TrainSettings:
    """A parent fixes the network's shape."""
    if parent is None:
        return settings
    _, filters, dim = parent.weights["filters"].shape
    shape = {"widths": tuple(parent.widths), "filters": filters, "embedding_dim": dim}
    return settings.model_copy(update=shape)


def fixed_vectors(
    tokens: Sequence[str], fitted: Scan, settings: TrainSettings, pretrained: TokenVectors | None
) -> list[Floats]:
    """What is known of `tokens` before any label is read: from each source, a row or zeros."""
    sources = [pretrained.of(tokens)] if pretrained else []
    trust = _BESIDE_PRETRAINED if pretrained else 1.0
    if settings.context_dim:
        ids = Vocabulary(tokens).ids(fitted)
        sources.append(
            trust * context_vectors(ids, fitted.offsets, len(tokens), settings.context_dim)
        )
    return [source * _SPREAD * source.shape[1] ** 0.5 for source in sources]


@torch.no_grad()
def initial_network(
    tokens: Sequence[str],
    classes: int,
    settings: TrainSettings,
    sources: Sequence[Floats] = (),
    parent: ModelFile | None = None,
) -> TextCNN:
    """A parent's classes must come first; its tokens may stand anywhere."""
    network = TextCNN(
        len(tokens),
        classes,
        embedding_dim=settings.embedding_dim,
        widths=settings.widths,
        filters=settings.filters,
        dropout=settings.dropout,
        basis=torch.from_numpy(np.hstack(sources)) if sources else None,
    )
    if parent:
        _inherit(network, tokens, parent)
    elif sources:  # The embedding starts as the strongest axes of each source, side by side.
        blocks = torch.split(network.projection, [source.shape[1] for source in sources])
        for at, block in enumerate(blocks):
            block.tensor_split(len(blocks), 1)[at].diagonal().fill_(1)
    return network


def _inherit(network: TextCNN, tokens: Sequence[str], parent: ModelFile) -> None:
    old = {n: torch.tensor(a) for n, a in Weights.dequantise(parent.weights).arrays().items()}
    rows_of = {token: row for row, token in enumerate(parent.vocabulary)}
    shared = [at for at, token in enumerate(tokens) if token in rows_of]
    network.embedding.weight[shared] = old["embedding"][[rows_of[tokens[at]] for at in shared]]
    network.filters.copy_(old["filters"])
    network.filter_bias.copy_(old["filter_bias"])
    network.output.weight[: len(parent.labels)] = old["output"]
    network.output.bias[: len(parent.labels)] = old["bias"]
