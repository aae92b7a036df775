"""The network that training starts from: on fixed token vectors, at random, or as another model."""

import math
from collections.abc import Sequence

import torch

from textcnn.artifact.sections import Model
from textcnn.base.arrays import Floats2d
from textcnn.labels.space import LabelSpace
from textcnn.settings import TrainSettings
from textcnn.text.scanner import Scan
from textcnn.text.vocabulary import Vocabulary
from textcnn.training.network.contexts import context_vectors
from textcnn.training.network.module import TextCNN
from textcnn.training.weights import NetworkWeights

_SPREAD = 0.75  # of a fixed vector's numbers, against 0.1 for a token's learned embedding


def choose_tokens(fitted: Scan, settings: TrainSettings, parent: Model | None) -> list[str]:
    """The tokens that get an embedding, in order of worth."""
    most = settings.max_vocabulary
    counted = Vocabulary.count(fitted, min_freq=settings.min_freq, max_size=most).tokens
    return list(dict.fromkeys([*counted, *(parent.text.vocabulary if parent else ())]))[:most]


def fixed_vectors(tokens: Sequence[str], fitted: Scan, settings: TrainSettings) -> Floats2d | None:
    """What the texts say of `tokens` before any label is read: a unit row, or zeros."""
    if not settings.context_dim:
        return None
    return context_vectors(
        Vocabulary(tokens).ids(fitted), fitted.offsets, len(tokens), settings.context_dim
    )


@torch.no_grad()
def initial_network(
    tokens: Sequence[str],
    labels: LabelSpace,
    settings: TrainSettings,
    vectors: Floats2d | None = None,
    parent: Model | None = None,
    fields: int = 1,
    *,
    learns_tokens: bool = True,
) -> TextCNN:
    """A parent's classes must come first; its tokens may stand anywhere."""
    network = TextCNN(
        len(tokens),
        len(labels),
        embedding_dim=settings.embedding_dim,
        widths=settings.widths,
        filters=settings.filters,
        dropout=settings.dropout,
        basis=None
        if vectors is None
        else torch.from_numpy(vectors * _SPREAD * vectors.shape[1] ** 0.5),
        learns_tokens=learns_tokens,
        fields=fields,
        family=torch.tensor(labels.tree.members) if labels.tree else None,
    )
    if not labels.task.is_exclusive:  # It starts out expecting about one label for each text.
        network.output.bias.fill_(-math.log(len(labels)))
    if parent:
        _inherit(network, tokens, parent)
    else:  # The embedding starts as the strongest axes of the fixed vectors.
        network.projection.diagonal().fill_(1)
    return network


def _inherit(network: TextCNN, tokens: Sequence[str], parent: Model) -> None:
    old = NetworkWeights.of(parent.network)
    row_of = {token: row for row, token in enumerate(parent.text.vocabulary)}
    shared = [at for at, token in enumerate(tokens) if token in row_of]
    embeddings = old.embedding[[row_of[tokens[at]] for at in shared]]
    network.embedding.weight[shared] = torch.tensor(embeddings)
    network.filters.copy_(torch.tensor(old.filters))
    network.filter_bias.copy_(torch.tensor(old.filter_bias))
    network.output.weight[: len(parent.labels)] = torch.tensor(old.output)
    network.output.bias[: len(parent.labels)] = torch.tensor(old.bias)
