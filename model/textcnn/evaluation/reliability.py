"""Whether a model that is 80% sure is right 80% of the time."""

from typing import NamedTuple

import numpy as np

from textcnn.base.arrays import Bools1d, Floats1d

_BANDS = 10


class Band(NamedTuple):
    confidence: float
    accuracy: float
    rows: int


def reliability(confidence: Floats1d, right: Bools1d) -> list[Band]:
    """A band for each tenth of the confidence scale that has rows."""
    band_of = np.minimum((confidence * _BANDS).astype(int), _BANDS - 1)
    return [
        Band(float(confidence[inside].mean()), float(right[inside].mean()), int(inside.sum()))
        for inside in (band_of == band for band in np.unique(band_of))
    ]


def calibration_error(confidence: Floats1d, right: Bools1d) -> float:
    bands = reliability(confidence, right)
    return sum(abs(band.confidence - band.accuracy) * band.rows for band in bands) / len(right)
