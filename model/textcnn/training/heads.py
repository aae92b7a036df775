"""The CNN and the n-gram head during a run: starting, weighing, pruning and refitting them."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch

from textcnn.artifact.sections import Model
from textcnn.base.arrays import Floats2d
from textcnn.base.progress import OnProgress
from textcnn.settings import TrainSettings
from textcnn.text.vocabulary import Vocabulary
from textcnn.training.batches import Examples, batches_for
from textcnn.training.budget import Room
from textcnn.training.calibration import Mix, fit_mix
from textcnn.training.corpus import Corpus
from textcnn.training.initial import initial_network
from textcnn.training.loop import Trainer
from textcnn.training.network import TextCNN
from textcnn.training.ngram_head import KeyedRows, NgramHead, NgramMatrix
from textcnn.training.pretrained import TokenVectors
from textcnn.training.pruning import prune
from textcnn.training.weights import Weights

_ROWS_TO_JUDGE_FILTERS = 5_000


@dataclass(frozen=True)
class Cnn:
    """A network in training, with the tokens that its embeddings stand for."""

    tokens: list[str]
    corpus: Corpus
    trainer: Trainer

    @classmethod
    def start(
        cls,
        tokens: list[str],
        vectors: Sequence[Floats2d],
        parent: Model | None,
        corpus: Corpus,
        settings: TrainSettings,
        device: torch.device,
    ) -> "Cnn":
        network = initial_network(
            tokens, corpus.labels, settings, vectors, parent, corpus.field_count
        )
        return cls._of(network.to(device), tokens, corpus, settings)

    @classmethod
    def _of(
        cls, network: TextCNN, tokens: list[str], corpus: Corpus, settings: TrainSettings
    ) -> "Cnn":
        ids = Vocabulary(tokens).ids(corpus.parts)
        examples = Examples(ids, corpus.parts.offsets, corpus.targets, corpus.field_count)
        batches = batches_for(examples, network.filters.device)
        trainer = Trainer(network, batches, corpus.row_weights, settings, corpus.labels.task)
        return cls(tokens, corpus, trainer)

    def fits_in(self, room: Room) -> bool:
        return len(self.tokens) <= room.tokens and self.trainer.network.filter_count <= room.filters

    def pruned_to(self, room: Room) -> "Cnn":
        trainer, rows = self.trainer, self.corpus.fit
        pooled = trainer.pooled(rows[:: len(rows) // _ROWS_TO_JUDGE_FILTERS + 1])
        smaller = prune(trainer.average, pooled, room.tokens, room.filters, self.corpus.labels.task)
        return self._of(smaller, self.tokens[: room.tokens], self.corpus, trainer.settings)


def ngram_matrix(
    corpus: Corpus, pretrained: TokenVectors | None, parent: Model | None
) -> NgramMatrix:
    inherited = None
    if parent and len(parent.ngrams.keys):
        new_classes = len(corpus.labels) - len(parent.labels)
        weights = np.pad(Weights.of(parent).ngram_weights, ((0, 0), (0, new_classes)))
        inherited = KeyedRows(parent.ngrams.keys, weights)
    vectors = pretrained.keyed() if pretrained else None
    return NgramMatrix(corpus.parts, corpus.targets, corpus.labels, vectors, inherited)


@dataclass(frozen=True)
class Heads:
    cnn: Cnn
    linear: NgramHead | None
    mix: Mix  # of the CNN, and of each model in the n-gram head
    validation_logits: Floats2d  # of both heads together, when they were weighed

    @classmethod
    def weighed(cls, cnn: Cnn, linear: NgramHead | None, corpus: Corpus) -> "Heads":
        rows, task = corpus.validation, corpus.labels.task
        logits = {"cnn": task.centred(cnn.trainer.logits(rows).cpu().numpy())}
        if linear:
            logits |= linear.logits(rows)
        mix = fit_mix(logits, corpus.targets[rows], task)
        together = mix.of(logits)
        return cls(cnn, linear, mix, together)

    @property
    def validation_macro_f1(self) -> float:
        return self.cnn.corpus.validation_macro_f1(self.validation_logits)

    def fit_in(self, room: Room) -> bool:
        ngrams = len(self.linear.columns) if self.linear else 0
        return self.cnn.fits_in(room) and ngrams <= room.ngrams

    def pruned_to(self, room: Room, on_progress: OnProgress) -> "Heads":
        cnn, corpus = self.cnn, self.cnn.corpus
        if not cnn.fits_in(room):
            cnn = cnn.pruned_to(room)
            cnn.trainer.fit(corpus.fit, corpus.validation, "fine-tuning", on_progress)
        linear = self.linear and self.linear.within(room.ngrams, self.mix)
        return self.weighed(cnn, linear, corpus)

    def refitted(self, room: Room, epochs: int, on_progress: OnProgress) -> "Heads":
        """Fitted to every row, with the same mix. The CNN goes on training in place."""
        rows = self.cnn.corpus.everything
        self.cnn.trainer.fit_for(rows, epochs, "refitting", on_progress)
        linear = self.linear and self.linear.matrix.fit(rows).within(room.ngrams, self.mix)
        return dataclasses.replace(self, linear=linear)

    @torch.no_grad()
    def weights(self) -> Weights:
        """Both heads as one set of weights, with the mix multiplied in."""
        network, linear, share = self.cnn.trainer.average, self.linear, self.mix.weights["cnn"]
        centred = self.cnn.corpus.labels.task.centred
        state = {name: value.cpu().numpy().copy() for name, value in network.state_dict().items()}
        bias = share * centred(state["output.bias"][None])[0]
        ngram_weights, intercept = (
            linear.folded(self.mix) if linear else (np.zeros((0, 1)) * bias, 0)
        )
        return Weights(
            widths=network.widths,
            embedding=network.embed().cpu().numpy(),
            filters=state["filters"],
            filter_bias=state["filter_bias"],
            output=np.asarray(
                share * centred(network.class_weights().cpu().numpy().T).T, np.float32
            ),
            bias=np.asarray(bias + intercept + self.mix.bias, np.float32),
            ngram_keys=linear.keys if linear else np.zeros(0, np.uint32),
            ngram_idf=np.asarray(linear.idf if linear else [], np.float32),
            ngram_weights=np.asarray(ngram_weights, np.float32),
        )
