"""The TextCNN. A GPU runs this module, the exports trace its pooling, and the C core is tested
against it.
"""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from textcnn.text.vocabulary import PAD


def max_over_windows(
    responses: Tensor, bias: Tensor, is_token: Tensor, widths: list[int]
) -> Tensor:
    """Convolution, ReLU and max-pooling, which give (batch, branches * filters) features.

    `responses` is (batch, length, slabs, filters): what each token adds to each filter from each
    position of a window. `bias` is (branches, filters), and `is_token` is (batch, length).
    """
    present = is_token.to(responses.dtype)
    pooled = []
    first_slab = 0
    for branch, width in enumerate(widths):
        # Windows hang over both ends, so even one token has a window at every width.
        totals = torch.stack([
            functional.pad(responses[:, :, first_slab + at], [0, 0, width - 1 - at, at])
            for at in range(width)
        ]).sum(0)  # fmt: skip
        holds_a_token = torch.stack([
            functional.pad(present, [width - 1 - at, at]) for at in range(width)
        ]).amax(0)  # fmt: skip
        pooled.append(((totals + bias[branch]).relu() * holds_a_token.unsqueeze(2)).amax(1))
        first_slab += width
    return torch.cat(pooled, 1)


class TextCNN(nn.Module):
    """logits = bias + W . maxpool(relu(conv(embed(tokens))))

    `basis` has a fixed vector for each token. A learned projection of it is added to the token's
    own embedding, so one step of training moves all tokens with like vectors. Without
    `learns_tokens`, a token has no embedding of its own.

    With several `fields`, each is pooled alone, and W has a part for each. `family` says which
    parents each class has. A parent has weights too, which all the classes under it share.
    """

    basis: Tensor
    family: Tensor

    def __init__(
        self,
        vocabulary_size: int,
        classes: int,
        *,
        embedding_dim: int,
        widths: Sequence[int],
        filters: int,
        dropout: float = 0.0,
        basis: Tensor | None = None,
        fields: int = 1,
        family: Tensor | None = None,
        learns_tokens: bool = True,
    ) -> None:
        super().__init__()
        self.widths = tuple(widths)
        self.fields = fields
        self.embedding = (
            nn.Embedding(vocabulary_size, embedding_dim, PAD)
            if learns_tokens
            else nn.Embedding(0, embedding_dim)
        )
        basis = torch.zeros(vocabulary_size, 0) if basis is None else basis
        self.register_buffer("basis", basis, persistent=False)
        self.projection = nn.Parameter(torch.zeros(basis.shape[1], embedding_dim))
        # One (filters, embedding_dim) slab for each position of each width, narrowest first.
        self.filters = nn.Parameter(torch.empty(sum(widths), filters, embedding_dim))
        self.filter_bias = nn.Parameter(torch.zeros(len(widths), filters))
        self.dropout = dropout
        self.output = nn.Linear(fields * len(widths) * filters, classes)
        family = torch.zeros(classes, 0) if family is None else family
        self.register_buffer("family", family, persistent=False)
        self.parent_weights = nn.Parameter(torch.zeros(family.shape[1], self.output.in_features))
        self.shared_weights = nn.Parameter(
            torch.zeros(classes * (fields > 1), len(widths) * filters)
        )
        with torch.no_grad():
            self.basis[PAD] = 0
            self.embedding.weight.mul_(0.1)
            for slabs in self.slabs():
                bound = (len(slabs) * embedding_dim) ** -0.5
                slabs.uniform_(-bound, bound)

    @property
    def filter_count(self) -> int:
        """For each width."""
        return self.filters.shape[1]

    def embed(self, ids: Tensor | None = None) -> Tensor:
        """The (tokens, embedding_dim) vectors of `ids`, or of the whole vocabulary."""
        learned = self.embedding.weight
        basis = self.basis
        if not len(learned):
            return (basis if ids is None else basis.index_select(0, ids)) @ self.projection
        if ids is None:
            return learned.addmm(basis, self.projection)
        return learned.index_select(0, ids).addmm(basis.index_select(0, ids), self.projection)

    def slabs(self) -> tuple[Tensor, ...]:
        """For each width, its (width, filters, embedding_dim) weights."""
        return torch.split(self.filters, list(self.widths))

    def pool(self, vectors: Tensor, ids: Tensor) -> Tensor:
        """(tokens, dim) vectors and right-padded (batch, length) ids to (batch, features)."""
        embedded = functional.embedding(ids, vectors, padding_idx=PAD)
        responses = torch.einsum("bld,sfd->blsf", embedded, self.filters)
        return max_over_windows(responses, self.filter_bias, ids != PAD, list(self.widths))

    def classify(self, pooled: Tensor) -> Tensor:
        if self.training and self.dropout:  # nn.Dropout draws its mask three times slower on a CPU.
            kept = torch.rand(pooled.shape, device=pooled.device) >= self.dropout
            pooled = pooled * kept / (1 - self.dropout)
        return self.read_out(pooled)

    def read_out(self, pooled: Tensor) -> Tensor:
        return functional.linear(pooled, self.class_weights(), self.output.bias)

    def class_weights(self) -> Tensor:
        """W, with the weights that fields share, and those of each class's parents, added."""
        weights: Tensor = self.output.weight
        if self.fields > 1:
            weights = weights + self.shared_weights.repeat(1, self.fields)
        return weights + self.family @ self.parent_weights if self.family.numel() else weights

    def forward(self, ids: Tensor) -> Tensor:
        """`ids` is (batch, length), or (batch, fields, length)."""
        pooled = self.pool(self.embed(), ids.reshape(-1, ids.shape[-1]))
        return self.classify(pooled.reshape(len(ids), -1))
