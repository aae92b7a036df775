"""The teachers of one run, each of which gives logits for every text."""

import numpy as np
import torch

from textcnn.base.arrays import Floats2d, Ints1d
from textcnn.base.progress import Note, OnProgress
from textcnn.data.side_tables.classes import DescribedClass
from textcnn.labels.tree import steps_of
from textcnn.settings import TrainSettings
from textcnn.training.corpus import Corpus
from textcnn.training.devices import one_thread
from textcnn.training.ngrams.head import NgramMatrix
from textcnn.training.teaching.encoder import embed, encoders_for
from textcnn.training.teaching.fine_tuning import FineTuned
from textcnn.training.teaching.spreading import as_logits, fitted_scores, likely_accuracy, spread
from textcnn.training.teaching.text_space import Embedded, TextSpace
from textcnn.training.words.loading import AUTO

_FEWEST_TO_FINE_TUNE = 1_200  # labelled rows


class Panel:
    def __init__(
        self,
        corpus: Corpus,
        classes: list[DescribedClass],
        settings: TrainSettings,
        device: torch.device,
        on_progress: OnProgress,
    ) -> None:
        self._corpus = corpus
        self._settings = settings
        self._device = device
        self._on_progress = on_progress
        self._encoders = encoders_for(settings.teacher, corpus.scan)
        self._described = np.array([corpus.labels.number_of(x.name) for x in classes], int)
        on_progress(Note(f"The teacher reads the texts with {' and '.join(self._encoders)}."))
        texts = [*corpus.texts, *map(_as_text, classes)]
        count = len(corpus.texts)
        embedded = []
        for name, weight in self._encoders.items():
            vectors = embed(name, texts, device, on_progress)
            embedded.append(Embedded(vectors[:count], vectors[count:], weight))
        with one_thread():
            self._space = TextSpace.of(embedded, corpus.tokenizer.scan(texts))
        self._matrix = NgramMatrix(corpus.parts, corpus.targets, corpus.labels)

    def spread_from(self, rows: Ints1d) -> Floats2d:
        """The light teacher alone, which needs no labelled row at all."""
        with one_thread():
            return spread(self._space, rows, self._corpus.targets[rows], self._described)

    def likely_accuracy(self, rows: Ints1d, logits: Floats2d) -> float:
        """Of the `logits` that `spread_from` gave for these rows."""
        targets = self._corpus.targets[rows]
        return likely_accuracy(logits, self._space, rows, targets, self._described)

    def opinions(self, rows: Ints1d) -> tuple[dict[str, Floats2d], dict[str, Floats2d]]:
        """After learning `rows`: the logits of the n-gram head, and those of the teachers."""
        corpus = self._corpus
        with one_thread():
            ngrams = self._matrix.fit(rows).logits(corpus.everything)
            scores = fitted_scores(self._space, rows, corpus.targets[rows])
        if corpus.labels.task.is_exclusive:
            teachers = {"frozen": as_logits(scores), "spread": self.spread_from(rows)}
        else:
            teachers = {"frozen": 20 * (self._space.smoothed(scores, 0.5) - 0.5)}
        if self._may_fine_tune():
            tuned = FineTuned(next(iter(self._encoders)), corpus.labels, self._device)
            texts = [corpus.texts[row] for row in rows]
            tuned.fit(texts, corpus.targets[rows], self._settings.seed, self._on_progress)
            teachers["fine-tuned"] = tuned.logits(corpus.texts)
        return ngrams, teachers

    def _may_fine_tune(self) -> bool:
        """It is slow on a CPU, so there it is done only for a model that the user has named."""
        is_wanted = self._device.type == "cuda" or self._settings.teacher not in (None, AUTO)
        return is_wanted and self._corpus.labelled_rows > _FEWEST_TO_FINE_TUNE


def _as_text(described: DescribedClass) -> str:
    name = " ".join(steps_of(described.name)).replace("_", " ")
    return f"{name} {described.description}".strip()
