"""The network that training starts from: on fixed token vectors, at random, or as another model."""

import math
from collections.abc import Sequence

import numpy as np
import torch

from textcnn.artifact.sections import Model
from textcnn.base.arrays import Floats2d
from textcnn.labels.space import LabelSpace
from textcnn.settings import TrainSettings
from textcnn.text.scanner import Scan
from textcnn.text.vocabulary import Vocabulary
from textcnn.training.budget import Budget
from textcnn.training.contexts import context_vectors
from textcnn.training.network import TextCNN
from textcnn.training.pretrained import TokenVectors
from textcnn.training.weights import Weights

_SPREAD = 0.75  # of a fixed vector's numbers, against 0.1 for a token's learned embedding
_BESIDE_PRETRAINED = 0.5  # the weight of context vectors, where better ones are given


def suited_to_start(settings: TrainSettings, parent: Model | None) -> TrainSettings:
    """A parent fixes the network's shape."""
    if parent is None:
        return settings
    _, filters, dim = parent.network.filters.shape
    shape = {"widths": parent.network.widths, "filters": filters, "embedding_dim": dim}
    return settings.model_copy(update=shape)


def choose_tokens(
    fitted: Scan,
    settings: TrainSettings,
    budget: Budget,
    parent: Model | None,
    pretrained: TokenVectors | None,
) -> list[str]:
    """The tokens that get an embedding, in order of worth."""
    most = settings.max_vocabulary
    counted = Vocabulary.count(fitted, min_freq=settings.min_freq, max_size=most).tokens
    tokens = list(dict.fromkeys([*counted, *(parent.text.vocabulary if parent else ())]))
    if pretrained:  # These only fill spare room: no filter is given up for them.
        offered = list(dict.fromkeys([*tokens, *pretrained.tokens]))
        tokens = offered[: max(budget.token_room(offered, settings.filters), len(tokens))]
    return tokens[:most]


def fixed_vectors(
    tokens: Sequence[str], fitted: Scan, settings: TrainSettings, pretrained: TokenVectors | None
) -> list[Floats2d]:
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
    labels: LabelSpace,
    settings: TrainSettings,
    sources: Sequence[Floats2d] = (),
    parent: Model | None = None,
    fields: int = 1,
) -> TextCNN:
    """A parent's classes must come first; its tokens may stand anywhere."""
    network = TextCNN(
        len(tokens),
        len(labels),
        embedding_dim=settings.embedding_dim,
        widths=settings.widths,
        filters=settings.filters,
        dropout=settings.dropout,
        basis=torch.from_numpy(np.hstack(sources)) if sources else None,
        fields=fields,
        family=torch.tensor(labels.tree.members) if labels.tree else None,
    )
    if not labels.task.is_exclusive:  # It starts out expecting about one label for each text.
        network.output.bias.fill_(-math.log(len(labels)))
    if parent:
        _inherit(network, tokens, parent)
    elif sources:  # The embedding starts as the strongest axes of each source, side by side.
        blocks = torch.split(network.projection, [source.shape[1] for source in sources])
        for at, block in enumerate(blocks):
            block.tensor_split(len(blocks), 1)[at].diagonal().fill_(1)
    return network


def _inherit(network: TextCNN, tokens: Sequence[str], parent: Model) -> None:
    old = Weights.of(parent)
    row_of = {token: row for row, token in enumerate(parent.text.vocabulary)}
    shared = [at for at, token in enumerate(tokens) if token in row_of]
    embeddings = old.embedding[[row_of[tokens[at]] for at in shared]]
    network.embedding.weight[shared] = torch.tensor(embeddings)
    network.filters.copy_(torch.tensor(old.filters))
    network.filter_bias.copy_(torch.tensor(old.filter_bias))
    network.output.weight[: len(parent.labels)] = torch.tensor(old.output)
    network.output.bias[: len(parent.labels)] = torch.tensor(old.bias)
