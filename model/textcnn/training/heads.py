"""The heads of one model during a run: starting, weighing, pruning and finishing them."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch

from textcnn.artifact.sections import TextSection, as_floats
from textcnn.base.arrays import AnyArray, Bytes1d, Floats2d, Ints1d
from textcnn.data.origins import has_enough_traffic
from textcnn.data.splits import Fold
from textcnn.inference.fingerprints import bloom_filter
from textcnn.settings import TrainSettings
from textcnn.text.ngrams import ngrams
from textcnn.text.vocabulary import UNK, Vocabulary
from textcnn.training.budget import Budget
from textcnn.training.calibration import Mix, fit_mix
from textcnn.training.checkpoint import ValidatedFold
from textcnn.training.corpus import Corpus
from textcnn.training.network.batches import Examples, batches_for
from textcnn.training.network.initial import choose_tokens, fixed_vectors, initial_network
from textcnn.training.network.loop import Trainer
from textcnn.training.network.module import TextCNN
from textcnn.training.network.pruning import prune, with_tokens
from textcnn.training.ngrams.head import KeyedRows, NgramHead, NgramMatrix
from textcnn.training.ngrams.thinning import Thinning
from textcnn.training.weights import NetworkWeights, Weights

_ROWS_TO_JUDGE_FILTERS = 5_000


def trainer_for(
    network: TextCNN, ids: Ints1d, offsets: Ints1d, corpus: Corpus, settings: TrainSettings
) -> Trainer:
    batches = batches_for(
        Examples(ids, offsets, corpus.targets, corpus.field_count), network.filters.device
    )
    return Trainer(network, batches, corpus.row_weights, settings, corpus.labels.task)


def ngram_matrix(corpus: Corpus) -> NgramMatrix:
    inherited = None
    parent = corpus.parent
    if parent and len(parent.ngrams.keys):
        weights = as_floats(parent.ngrams.all_weights(), parent.ngrams.weights_scale)
        new_classes = len(corpus.labels) - len(parent.labels)
        inherited = KeyedRows(parent.ngrams.keys, np.pad(weights, ((0, 0), (0, new_classes))))
    return NgramMatrix(corpus.parts, corpus.targets, corpus.labels, inherited)


@dataclass(frozen=True)
class Heads:
    """A model of one fold's rows. It starts with the CNN, and gets its other heads step by step."""

    corpus: Corpus
    fold: Fold
    tokens: list[str]  # what the CNN's embeddings stand for
    cnn: Trainer
    linear: NgramHead | None = None
    words: Trainer | None = None

    @classmethod
    def start(
        cls,
        corpus: Corpus,
        fold: Fold,
        settings: TrainSettings,
        device: torch.device,
    ) -> "Heads":
        parent = corpus.parent
        tokens = choose_tokens(fitted := corpus.scan_of(fold.fit), settings, parent)
        vectors = fixed_vectors(tokens, fitted, settings)
        network = initial_network(
            tokens, corpus.labels, settings, vectors, parent, corpus.field_count
        )
        return cls(
            corpus, fold, tokens, _token_trainer(network.to(device), tokens, corpus, settings)
        )

    @property
    def text(self) -> TextSection:
        return TextSection.of(self.corpus.tokenizer, self.tokens, self.corpus.fields)

    def seen_ngrams(self, budget: Budget) -> Bytes1d:
        return bloom_filter(ngrams(self.corpus.scan_of(self.fold.fit)), budget.bloom_bytes)

    def validated(self, budget: Budget, mix: Mix) -> ValidatedFold:
        weights, logits = self.finished(budget, mix)
        fit, held = (rows.astype(np.int64) for rows in self.fold)
        return ValidatedFold(
            self.text, weights, fit, held, logits.astype(np.float32), self.seen_ngrams(budget)
        )

    def held_logits(self) -> dict[str, Floats2d]:
        linear = self.linear.logits(self.fold.held) if self.linear else {}
        return self._network_logits() | linear

    def _networks(self) -> dict[str, Trainer]:
        return {"cnn": self.cnn} | ({"words": self.words} if self.words else {})

    def _network_logits(self) -> dict[str, Floats2d]:
        centred = self.corpus.labels.task.centred
        rows = self.fold.held
        return {name: centred(x.logits(rows).cpu().numpy()) for name, x in self._networks().items()}

    def cnn_fits_in(self, budget: Budget) -> bool:
        room = budget.room(self.tokens)
        return len(self.tokens) <= room.tokens and self.cnn.network.filter_count <= room.filters

    def fit_in(self, budget: Budget) -> bool:
        room = budget.room(self.tokens)
        return self.cnn_fits_in(budget) and (
            not self.linear or self.linear.fits_in(room.ngram_bytes)
        )

    def with_smaller_cnn(self, budget: Budget) -> "Heads":
        room = budget.room(self.tokens)
        rows = self.fold.fit
        pooled = self.cnn.pooled(rows[:: len(rows) // _ROWS_TO_JUDGE_FILTERS + 1])
        filters = min(room.filters, self.cnn.network.filter_count)
        tokens = self.tokens[: room.tokens]
        smaller = prune(self.cnn.average, pooled, len(tokens), filters, self.corpus.labels.task)
        cnn = _token_trainer(smaller, tokens, self.corpus, self.cnn.settings)
        return dataclasses.replace(self, tokens=tokens, cnn=cnn)

    def with_all_tokens(self, budget: Budget) -> "Heads":
        """With the tokens of `fold.fit`. A new one starts as what it was until now: unknown."""
        corpus = self.corpus
        settings = self.cnn.settings
        tokens = choose_tokens(corpus.scan_of(self.fold.fit), settings, corpus.parent)
        tokens = tokens[: budget.token_room(tokens, self.cnn.network.filter_count)]
        row_of = {token: row for row, token in enumerate(self.tokens)}
        network = with_tokens(self.cnn.average, [row_of.get(token, UNK) for token in tokens])
        cnn = _token_trainer(network, tokens, corpus, settings)
        return dataclasses.replace(self, tokens=tokens, cnn=cnn)

    def with_fewer_ngrams(self, budget: Budget, mix: Mix) -> "Heads":
        size = budget.left_after(self.tokens, self.cnn.network.filter_count)
        return dataclasses.replace(self, linear=self.linear and self.linear.within(size, mix))

    def finished(self, budget: Budget, mix: Mix) -> tuple[Weights, Floats2d]:
        """The weights with the mix multiplied in, and their logits for the held-out rows."""
        linear = self.linear
        classes = len(self.corpus.labels)
        nothing: AnyArray = np.zeros(0, np.uint32)
        keys, idf, frequency = (
            (linear.keys, linear.idf, linear.frequency) if linear else [nothing] * 3
        )
        weights, bias = (
            linear.folded(mix) if linear else (np.zeros((0, classes)), np.zeros(classes))
        )
        size = budget.left_after(self.tokens, self.cnn.network.filter_count)
        thinning = Thinning.within(size, weights, frequency, may_drop=False)
        logits = np.zeros((0, classes))
        if len(self.fold.held):
            logits = mix.of(self._network_logits()) + bias
            logits += linear.features(self.fold.held) @ thinning.applied(weights) if linear else 0
        networks = {
            name: self._weights_of(x, mix.weights[name]) for name, x in self._networks().items()
        }
        cnn = dataclasses.replace(
            networks["cnn"], bias=np.asarray(networks["cnn"].bias + bias + mix.bias, np.float32)
        )
        return Weights(cnn, thinning.stored(keys, idf, weights), networks.get("words")), logits

    @torch.no_grad()
    def _weights_of(self, trainer: Trainer, share: float) -> NetworkWeights:
        network = trainer.average
        centred = self.corpus.labels.task.centred
        embedding, filters, filter_bias, output, bias = (
            part.detach().cpu().numpy().copy()
            for part in (
                network.embed(),
                network.filters,
                network.filter_bias,
                network.class_weights(),
                network.output.bias,
            )
        )
        output = share * centred(output.T).T
        bias = share * centred(bias[None])[0]
        return NetworkWeights(network.widths, embedding, filters, filter_bias, output, bias)


def _token_trainer(
    network: TextCNN, tokens: list[str], corpus: Corpus, settings: TrainSettings
) -> Trainer:
    return trainer_for(
        network, Vocabulary(tokens).ids(corpus.parts), corpus.parts.offsets, corpus, settings
    )


def weigh(models: Sequence[Heads]) -> tuple[Mix, Floats2d]:
    """One mix for the models of all folds, and its logits for the validation rows."""
    corpus = models[0].corpus
    each = [heads.held_logits() for heads in models]
    logits = {name: np.vstack([part[name] for part in each]) for name in each[0]}
    targets = np.vstack([heads.corpus.targets[heads.fold.held] for heads in models])
    learnt_counts = corpus.targets.sum(0) if has_enough_traffic(corpus.origins) else None
    mix = fit_mix(logits, targets, corpus.labels.task, learnt_counts=learnt_counts)
    return mix, mix.of(logits)
