"""A model's stored scores for its validation rows, each from a fold's model that had not learnt it.

Where those rows are a sample of traffic, the model can also tell which text each one is. So those
texts still measure it, although the final model has learnt them.
"""

from collections.abc import Sequence

import numpy as np

from textcnn.base.arrays import Ints1d
from textcnn.inference.classifier import Classifier
from textcnn.inference.fingerprints import row_hashes
from textcnn.labels.decision import RULE, Scores


def stored_scores(classifier: Classifier) -> Scores:
    """Return those of all the stored rows, as if no rule matched any."""
    record = classifier.file.record
    features = record.drift_reference.held_out
    tokens = features["tokens"].astype(np.float64)
    unknown = np.rint(tokens * features["oov_rate"])
    signals = [tokens, unknown, record.held_out.familiarity, np.full(len(tokens), -1)]
    probabilities = np.exp(record.held_out.log_probabilities.astype(np.float64))
    return Scores(probabilities, np.column_stack(signals))


def stored_places(classifier: Classifier, texts: Sequence[str]) -> Ints1d:
    """Return each text's place among the stored rows of traffic, or -1."""
    stored = classifier.file.record.held_out
    if stored.traffic is None or stored.groups is None:
        return np.full(len(texts), -1)
    measuring = np.flatnonzero(stored.groups >= 0)
    places = dict(
        zip(stored.traffic.row_hashes[measuring].tolist(), measuring.tolist(), strict=True)
    )
    hashes = row_hashes(classifier.sections.text.scan(texts))
    return np.array([places.get(key, -1) for key in hashes.tolist()], np.int64)


def fair_scores(classifier: Classifier, texts: Sequence[str]) -> Scores:
    """Return the scores to measure a model by: its own, or the stored ones where it has those."""
    scores = classifier.engine.scores(texts)
    places = stored_places(classifier, texts)
    if (is_stored := places >= 0).any():
        stored = stored_scores(classifier)
        scores.probabilities[is_stored] = stored.probabilities[places[is_stored]]
        scores.signals[is_stored, :RULE] = stored.signals[places[is_stored], :RULE]
    return scores
