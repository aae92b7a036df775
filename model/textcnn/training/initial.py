"""The network that training starts from: random, from pretrained vectors, or from another model."""

from collections.abc import Sequence

import torch

from textcnn.inference.model_file import ModelFile
from textcnn.inference.weights import Weights
from textcnn.settings import TrainSettings
from textcnn.training.network import TextCNN
from textcnn.training.pretrained import TokenVectors

_PRETRAINED_SPREAD = 0.5  # the standard deviation that the vectors are scaled to


def suited_to_start(settings: TrainSettings, parent: ModelFile | None) -> TrainSettings:
    """A parent fixes the network's shape. Longer vectors make a relative step larger: halve it."""
    if settings.pretrained:
        settings = settings.model_copy(update={"adversarial": settings.adversarial / 2})
    if parent is None:
        return settings
    _, filters, dim = parent.weights["filters"].shape
    shape = {"widths": tuple(parent.widths), "filters": filters, "embedding_dim": dim}
    return settings.model_copy(update=shape)


@torch.no_grad()
def initial_network(
    tokens: Sequence[str],
    classes: int,
    settings: TrainSettings,
    vectors: TokenVectors | None = None,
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
    )
    embedding = network.embedding.weight
    if vectors:
        known, rows = vectors.of(tokens)
        leading = torch.from_numpy(rows[:, : settings.embedding_dim])
        embedding[known, : leading.shape[1]] = leading * _PRETRAINED_SPREAD / (leading.std() + 1e-9)
    if parent:
        old = {n: torch.tensor(a) for n, a in Weights.dequantise(parent.weights).arrays().items()}
        rows_of = {token: row for row, token in enumerate(parent.vocabulary)}
        shared = [at for at, token in enumerate(tokens) if token in rows_of]
        embedding[shared] = old["embedding"][[rows_of[tokens[at]] for at in shared]]
        network.filters.copy_(old["filters"])
        network.filter_bias.copy_(old["filter_bias"])
        network.output.weight[: len(parent.labels)] = old["output"]
        network.output.bias[: len(parent.labels)] = old["bias"]
    return network
