"""The texts of a window that are tested, with their measurements."""

from typing import NamedTuple

import numpy as np

from textcnn.artifact.sections import TEXT_FEATURES
from textcnn.base.arrays import Bools1d, Numbers1d, Records1d
from textcnn.inference.classifier import Classifier
from textcnn.text.text_lists import chunks
from textcnn.traffic.features import meter_for
from textcnn.traffic.record import STORED_CHARACTERS

SAMPLE_ROWS = 10_000  # Enough to see any shift that is large enough to act on.


class Sample(NamedTuple):
    features: Records1d
    texts: list[str]  # masked; empty where the log has none

    @classmethod
    def of(cls, classifier: Classifier, texts: list[str]) -> "Sample":
        features = np.zeros(len(texts), TEXT_FEATURES)
        meter = meter_for(classifier)
        for part in chunks(texts):
            features[part] = meter.answer_and_measure(texts[part])[1].features
        return cls(features, [classifier.sections.text.mask(x, STORED_CHARACTERS) for x in texts])


def thinned(weights: Numbers1d) -> Bools1d:
    """Keep each row by a chance that follows its weight. The kept rows then need no weights."""
    chances = np.random.default_rng(0).random(len(weights))
    return np.asarray(chances * weights.max(initial=0) < weights)
