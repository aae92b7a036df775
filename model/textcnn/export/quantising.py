"""Turning float weights into int8, and checking what that costs."""

import numpy as np

from textcnn.artifact.sections import NetworkSection, NgramSection
from textcnn.base.arrays import AnyArray, Floats2d, Ints1d
from textcnn.errors import TextCNNError
from textcnn.labels.task import Task
from textcnn.training.weights import Weights


def quantise(weights: Weights) -> tuple[NetworkSection, NgramSection]:
    embedding, filters, output, ngram_weights = map(
        _as_int8, (weights.embedding, weights.filters, weights.output, weights.ngram_weights)
    )
    return (
        NetworkSection(
            weights.widths, *embedding, *filters, weights.filter_bias, *output, weights.bias
        ),
        NgramSection(weights.ngram_keys, weights.ngram_idf.astype(np.float16), *ngram_weights),
    )


def _as_int8(values: AnyArray) -> tuple[AnyArray, AnyArray]:
    """int8 values, and a float16 scale for each row."""
    largest = np.abs(values).max(-1, keepdims=True)
    scale = np.maximum(largest / 127, 1e-7).astype(np.float16)
    return np.rint(values / scale).clip(-127, 127).astype(np.int8), scale


def quantisation_loss(
    task: Task, truth: Ints1d, exact: Floats2d, quantised: Floats2d, most_points: float
) -> float:
    """The points of macro-F1 that int8 costs. It is an error if they are over `most_points`.

    One near-tie in a rare class can cost several points, so the costliest row is not held against
    the limit.
    """
    before, after = task.answers(exact), task.answers(quantised)
    reference, reached = task.macro_f1(truth, before), task.macro_f1(truth, after)
    best_with_one_restored = reached
    for row in np.unique(np.nonzero(before != after)[0]):
        restored = after.copy()
        restored[row] = before[row]
        best_with_one_restored = max(best_with_one_restored, task.macro_f1(truth, restored))
    loss = 100 * (reference - reached)
    if 100 * (reference - best_with_one_restored) > most_points:
        raise TextCNNError(
            f"Quantising costs {loss:.2f} points of macro-F1 on {len(truth):,} validation rows, "
            f"and export.max_quantisation_loss is {most_points}. Train with another train.seed, "
            "add rows to the rarest classes, or raise that setting."
        )
    return loss
