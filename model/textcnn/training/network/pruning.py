"""Giving a trained network other tokens, or fewer filters."""

import copy

import torch
from torch import Tensor

from textcnn.labels.task import Task
from textcnn.training.network.module import TextCNN


@torch.no_grad()
def with_tokens(network: TextCNN, rows: list[int]) -> TextCNN:
    """A copy whose tokens start as these rows of `network`."""
    other = copy.deepcopy(network)
    other.embedding.weight = torch.nn.Parameter(network.embedding.weight[rows])
    other.basis = network.basis[rows]
    return other


@torch.no_grad()
def prune(network: TextCNN, pooled: Tensor, tokens: int, filters: int, task: Task) -> TextCNN:
    """Keep the first `tokens` embeddings and, of each width, the filters that move logits most."""
    branches = len(network.widths)
    classes = network.output.out_features
    centred = task.centred(network.class_weights().cpu().numpy().T).T
    weight = torch.as_tensor(centred, device=pooled.device)
    effect = (
        (weight.norm(dim=0) * pooled.std(0, correction=0)).view(network.fields, branches, -1).sum(0)
    )
    kept = effect.topk(filters).indices.sort().values  # (branches, filters)
    columns = (kept + torch.arange(branches, device=kept.device)[:, None] * effect.shape[1]).ravel()
    columns = torch.cat([columns + field * effect.numel() for field in range(network.fields)])
    slabs = network.slabs()
    smaller = TextCNN(
        tokens,
        classes,
        embedding_dim=network.embedding.embedding_dim,
        widths=network.widths,
        filters=filters,
        dropout=network.dropout,
        basis=network.basis[:tokens],
        fields=network.fields,
        family=network.family,
    ).to(kept.device)
    smaller.embedding.weight.copy_(network.embedding.weight[:tokens])
    smaller.projection.copy_(network.projection)
    smaller.filters.copy_(
        torch.cat([part[:, chosen] for part, chosen in zip(slabs, kept, strict=True)])
    )
    smaller.filter_bias.copy_(network.filter_bias.gather(1, kept))
    smaller.output.weight.copy_(weight[:, columns])
    # The bias takes over what the dropped filters added on average.
    average = pooled.mean(0)
    smaller.output.bias.copy_(
        network.output.bias + weight @ average - weight[:, columns] @ average[columns]
    )
    return smaller
