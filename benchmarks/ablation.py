"""What each choice of network is worth, for the CNN alone, on rows split from train.csv.

The pooling variants and the hierarchical network run on padded batches, which is slow on a CPU.
"""

import functools
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from benchmarks.harness import Bench, arguments, bench_from, macro_f1
from benchmarks.peers import validation_split
from textcnn.base.progress import ignore
from textcnn.settings import train_settings
from textcnn.text.tokenizer import default_tokenizer
from textcnn.text.vocabulary import PAD, Vocabulary
from textcnn.training.corpus import split_corpus
from textcnn.training.network.batches import Examples, PaddedBatches, batches_for
from textcnn.training.network.initial import fixed_vectors, initial_network
from textcnn.training.network.loop import Trainer, fit_together
from textcnn.training.network.module import TextCNN
from textcnn.training.network.pruning import prune

SETS = ("thucnews", "kuake_qic", "trec")
_SENTENCE = 32  # tokens


class _OtherPooling(TextCNN):
    def responses(self, vectors: Tensor, ids: Tensor) -> list[tuple[Tensor, Tensor]]:
        """For each width, the masked feature map and the number of windows in each text."""
        embedded = functional.embedding(ids, vectors, padding_idx=PAD).transpose(1, 2)
        maps = []
        for slabs, bias in zip(self.slabs(), self.filter_bias, strict=True):
            windows = (ids != PAD).sum(1)[:, None, None] + len(slabs) - 1
            response = functional.conv1d(
                embedded, slabs.permute(1, 2, 0), bias, padding=len(slabs) - 1
            )
            inside = torch.arange(response.shape[2], device=ids.device) < windows
            maps.append((response.relu() * inside, windows[:, 0].clamp(min=1)))
        return maps


class AveragePooled(_OtherPooling):
    def pool(self, vectors: Tensor, ids: Tensor) -> Tensor:
        return torch.cat(
            [response.sum(2) / windows for response, windows in self.responses(vectors, ids)], 1
        )


class KMaxPooled(_OtherPooling):
    """The three largest responses of each filter, in order of size."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.output = nn.Linear(3 * self.output.in_features, self.output.out_features)

    def pool(self, vectors: Tensor, ids: Tensor) -> Tensor:
        maps = (functional.pad(response, (0, 2)) for response, _ in self.responses(vectors, ids))
        return torch.cat([response.topk(3).values.flatten(1) for response in maps], 1)


class Hierarchical(TextCNN):
    """The TextCNN on each stretch of 32 tokens, then a width-3 convolution over them."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.upper = nn.Conv1d(self.output.in_features, self.output.in_features, 3, padding=1)

    def pool(self, vectors: Tensor, ids: Tensor) -> Tensor:
        parts = functional.pad(ids, (0, -ids.shape[1] % _SENTENCE)).view(len(ids), -1, _SENTENCE)
        filled = parts[:, :, 0] != PAD  # (batch, stretches)
        lower = vectors.new_zeros(*filled.shape, self.upper.in_channels)
        lower[filled] = super().pool(vectors, parts[filled]).to(lower.dtype)
        return (self.upper(lower.transpose(1, 2)).relu() * filled[:, None]).max(2).values


VARIANTS: dict[str, dict[str, Any]] = {
    "default": {},
    "no context vectors": {"context_dim": 0},
    **{f"width {width} alone": {"widths": (width,)} for width in (2, 3, 4, 5)},
    "widths 3/4/5": {"widths": (3, 4, 5)},
    **{f"{count} filters": {"filters": count} for count in (256, 512)},
    "average pooling": {"network": AveragePooled},
    "3-max pooling": {"network": KMaxPooled},
    **{f"dropout {share}": {"dropout": share} for share in (0.3, 0.5, 0.7)},
    "resampling": {"imbalance": "sampling"},
    "no balancing": {"imbalance": "none"},
    "token dropout 0.1": {"token_dropout": 0.1},
    "no adversarial step": {"adversarial": 0},
    "20% of filters pruned": {"keep": 0.8},
    "hierarchical": {"network": Hierarchical},
}


def _score(bench: Bench, variant: str, name: str, seed: int) -> float:
    torch.set_num_threads(1)
    torch.manual_seed(seed)
    options = dict(VARIANTS[variant])
    device = torch.device(bench.device)
    build = options.pop("network", TextCNN)
    keep = options.pop("keep", 1)
    settings = train_settings({"seed": seed, "refit": False, **options})
    everything = bench.rows(name)
    order = np.concatenate(validation_split(len(everything), 0))
    rows = everything.take(order[: len(order) * 4 // 5])
    held = everything.take(order[len(order) * 4 // 5 :])
    corpus = split_corpus(rows, settings, None)
    vocabulary = Vocabulary.count(
        fitted := corpus.scan_of(corpus.folds[0].fit), min_freq=2, max_size=50_000
    )
    scan = default_tokenizer().scan(rows.texts + held.texts)
    examples = Examples(
        vocabulary.ids(scan), scan.offsets, np.pad(corpus.targets, ((0, len(held)), (0, 0)))
    )
    batches = (batches_for if build is TextCNN else PaddedBatches)(examples, device)
    sources = fixed_vectors(vocabulary.tokens, fitted, settings)
    usual = initial_network(vocabulary.tokens, corpus.labels, settings, sources)
    shape = settings.model_dump(include={"embedding_dim", "widths", "filters", "dropout"})
    network = build(len(vocabulary), len(corpus.labels), **shape, basis=usual.basis)
    network.projection = usual.projection
    trainer = Trainer(network.to(device), batches, corpus.row_weights, settings, corpus.labels.task)
    fit_together([trainer], corpus.folds, "training", ignore)
    if keep < 1:
        smaller = prune(
            trainer.average,
            trainer.pooled(corpus.folds[0].fit),
            len(vocabulary),
            round(keep * settings.filters),
            corpus.labels.task,
        )
        trainer = Trainer(smaller, batches, corpus.row_weights, settings, corpus.labels.task)
        fit_together([trainer], corpus.folds, "training", ignore)
    answers = trainer.logits(len(rows) + np.arange(len(held))).argmax(1).cpu().numpy()
    return macro_f1(corpus.labels.numbers(held.labels), answers)


def score(bench: Bench, variant: str, name: str, seed: int) -> float:
    key = f"ablation/{''.join(filter(str.isalnum, variant))[:30]}-{name}-{seed}"
    return bench.once(key, functools.partial(_score, bench, variant, name, seed))


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--seeds", nargs="+", type=int, default=[0])
    parsed = parser.parse_args()
    bench = bench_from(parsed)
    (default, *others, hierarchical) = VARIANTS
    cells = [(variant, name) for variant in (default, *others) for name in SETS]
    cells += [(default, "hotel"), (hierarchical, "hotel")]
    bench.each(score, [(*cell, seed) for seed in parsed.seeds for cell in cells])
    means = {
        cell: f"{100 * np.mean([score(bench, *cell, s) for s in parsed.seeds]):.1f}"
        for cell in cells
    }
    rows = (
        [variant, *(means.get((variant, name), "") for name in (*SETS, "hotel"))]
        for variant in VARIANTS
    )
    bench.report("ablation", ["variant", *SETS, "hotel"], rows)


if __name__ == "__main__":
    main()
