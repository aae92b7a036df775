"""A second, small CNN, which reads words through pretrained vectors that it cannot change.

So what it learns about one word applies to words of like meaning that no training row has.
"""

from dataclasses import dataclass

import numpy as np
import torch
from sklearn.preprocessing import normalize

from textcnn.artifact.sections import WordSection
from textcnn.base.arrays import Floats2d, Ints1d
from textcnn.base.display import percent
from textcnn.base.progress import Note, OnProgress
from textcnn.settings import TrainSettings
from textcnn.text.vocabulary import RESERVED, UNK
from textcnn.training.budget import Budget
from textcnn.training.corpus import Corpus
from textcnn.training.heads import trainer_for
from textcnn.training.network.initial import initial_network
from textcnn.training.network.loop import Trainer
from textcnn.training.words.lexicon import Lexicon, dictionary, has_chinese, lexicon_bytes
from textcnn.training.words.loading import language_of, load_vectors

_DIM = 48
_WIDTHS = (1, 2)
_FILTERS = 128
_DROPOUT = 0.2
_SHARE = 0.68  # of the bytes for weights, at most
_VECTOR_SHARE = 0.52  # of that, if not every word can have a vector of its own
_WORD_BYTES = 7
_VECTOR_BYTES = _DIM + 2
_MOST_AXES = 384
_MOST_VECTORS = 40_000
_LEAST_GAIN = 0.01  # of the held-out log loss


@dataclass(frozen=True)
class WordKnowledge:
    lexicon: WordSection
    vectors: Floats2d  # a unit row for each id, along the principal axes
    ids: Ints1d  # of the corpus's words
    offsets: Ints1d
    corpus: Corpus
    settings: TrainSettings

    @classmethod
    def load(
        cls, corpus: Corpus, settings: TrainSettings, budget: Budget, on_progress: OnProgress
    ) -> "WordKnowledge":
        assert settings.pretrained
        source = load_vectors(settings.pretrained, corpus.parts, on_progress)
        room = budget.weight_bytes * _SHARE
        filters = int(np.clip(0.15 * room // _filter_bytes(corpus), 1, _FILTERS))
        room -= filters * _filter_bytes(corpus)
        most_vectors = min(int(room * _VECTOR_SHARE) // _VECTOR_BYTES + 1, _MOST_VECTORS)
        if len(source.keys) * _WORD_BYTES < room * (1 - _VECTOR_SHARE):
            most_vectors = min(
                int(room - len(source.keys) * _WORD_BYTES) // _VECTOR_BYTES, _MOST_VECTORS
            )
        words = Lexicon.of(source.keys, corpus.scan)
        kept = words.best(int(room * (1 - _VECTOR_SHARE)) // _WORD_BYTES + 1, corpus.parts, 2)
        vectors, rows = _shared(source.vectors, source.rows[kept], most_vectors)
        order = np.argsort(words.keys[kept])  # so that their order says nothing of the rows
        words = Lexicon(words.keys[kept][order], words.costs[kept][order])
        ids = rows[order] + len(RESERVED)
        in_rows = words.segment(corpus.parts)
        shape = {"embedding_dim": _DIM, "widths": _WIDTHS, "filters": filters, "dropout": _DROPOUT}
        return cls(
            WordSection(words.keys, words.costs, ids.astype(np.uint16)),
            np.pad(_on_principal_axes(vectors), ((len(RESERVED), 0), (0, 0))),
            np.append(ids, UNK).astype(np.int32)[in_rows.entries],
            in_rows.offsets,
            corpus,
            settings.model_copy(update=shape),
        )

    @property
    def bytes(self) -> int:
        network = len(self.vectors) * _VECTOR_BYTES + self.settings.filters * _filter_bytes(
            self.corpus
        )
        return lexicon_bytes(self.lexicon) + network + 6 * len(self.corpus.labels) + 1_500

    def trainer(self, corpus: Corpus, device: torch.device) -> Trainer:
        """`corpus` has the targets of one fold."""
        unnamed = [""] * len(self.vectors)
        network = initial_network(
            unnamed,
            corpus.labels,
            self.settings,
            self.vectors,
            None,
            corpus.field_count,
            learns_tokens=False,
        )
        return trainer_for(network.to(device), self.ids, self.offsets, corpus, self.settings)


def _filter_bytes(corpus: Corpus) -> int:
    return sum(_WIDTHS) * _VECTOR_BYTES + len(_WIDTHS) * (
        4 + corpus.field_count * len(corpus.labels)
    )


def _shared(vectors: Floats2d, rows: Ints1d, most: int) -> tuple[Floats2d, Ints1d]:
    """The first words' vectors, and each word's row among them. A later word takes the nearest."""
    used, first, places = np.unique(rows, return_index=True, return_inverse=True)
    vectors = normalize(vectors[used])
    is_kept = np.argsort(np.argsort(first)) < most
    kept = vectors[is_kept]
    nearest = np.cumsum(is_kept) - 1
    for part in np.array_split(np.flatnonzero(~is_kept), len(used) // 1_000 + 1):
        nearest[part] = (vectors[part] @ kept.T).argmax(1)
    return kept, nearest[places]


def _on_principal_axes(vectors: Floats2d) -> Floats2d:
    centred = vectors - vectors.mean(0)
    axes = np.linalg.eigh(centred.T @ centred)[1][:, ::-1]
    return np.asarray(normalize(centred @ axes[:, :_MOST_AXES]), np.float32)


def is_worth_keeping(
    corpus: Corpus, without: Floats2d, with_words: Floats2d, on_progress: OnProgress
) -> bool:
    """Judged by the log loss, which is far less noisy than macro-F1."""
    targets = corpus.targets[corpus.validation]
    before, after = (corpus.labels.task.log_loss(x, targets)[0] for x in (without, with_words))
    helps = after < (1 - _LEAST_GAIN) * before
    scores = " to ".join(percent(corpus.validation_macro_f1(x)) for x in (without, with_words))
    verdict = (
        "They are kept." if helps else "That is too little for their size, so they are left out."
    )
    on_progress(
        Note(
            "Word vectors change the held-out log loss by "
            f"{after / max(before, 1e-12) - 1:+.1%}, and macro-F1 from {scores}. {verdict}"
        )
    )
    return helps


def suggest_vectors(corpus: Corpus, logits: Floats2d, on_progress: OnProgress) -> None:
    """Say so if the model is weak, and often meets words that it was not taught."""
    if corpus.validation_macro_f1(logits) >= 0.95 or not language_of(corpus.scan):
        return
    fitted, held = (corpus.scan_of(rows) for rows in corpus.folds[0])
    taught, met = (
        dictionary().segment(x).entries if has_chinese(corpus.scan) else x.hashes
        for x in (fitted, held)
    )
    if len(met) and (unseen := np.isin(met, taught, invert=True).mean()) >= 0.05:
        on_progress(
            Note(
                f"{unseen:.0%} of the words in held-out rows were new to the model. "
                "--pretrained auto would probably help."
            )
        )
