"""Turning float weights into int8, and checking what that costs."""

import dataclasses

import numpy as np

from textcnn.artifact.sections import NetworkSection, NgramSection, WordSection
from textcnn.base.arrays import AnyArray, Floats2d, Ints1d
from textcnn.errors import TextCNNError
from textcnn.labels.task import Task
from textcnn.training.weights import NetworkWeights, NgramWeights, Weights

_BARELY_MOVED = 0.02


def quantise(
    weights: Weights, lexicon: WordSection | None
) -> tuple[NetworkSection, NgramSection, WordSection | None]:
    if lexicon and weights.word_network:
        lexicon = dataclasses.replace(lexicon, network=_network(weights.word_network))
    return _network(weights.network), _ngrams(weights.ngrams), lexicon


def _network(weights: NetworkWeights) -> NetworkSection:
    embedding, filters, output = map(_as_int8, (weights.embedding, weights.filters, weights.output))
    return NetworkSection(
        weights.widths, *embedding, *filters, weights.filter_bias, *output, weights.bias
    )


def _ngrams(head: NgramWeights) -> NgramSection:
    rows, row_scale = _as_int8(head.weights)
    owner = np.repeat(np.arange(len(head.sizes)), head.sizes)
    largest = np.abs(head.rest)
    np.maximum.at(largest, owner, np.abs(head.listed_weights))
    scale = np.maximum(largest / 124, 1e-7).astype(np.float16)  # A listed weight has six bits.
    quarters = np.rint(head.listed_weights / scale[owner] / 4).clip(-31, 31)
    return NgramSection(
        counts=True,
        keys=head.keys,
        idf=head.idf.astype(np.float16),
        weights=rows,
        weights_scale=np.vstack([row_scale, scale[:, None]]),
        sizes=head.sizes,
        listed=(64 * head.listed_classes + 32 + quarters).astype(np.uint16),
        rest=np.rint(head.rest / scale).clip(-127, 127).astype(np.int8),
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

    A near-tie can fall either way, and a weak model has many. So a row whose probabilities barely
    moved is not held against the limit. Nor is the costliest row, which may be of a rare class.
    """
    before = task.answers(exact)
    after = task.answers(quantised)
    reference = task.macro_f1(truth, before)
    reached = task.macro_f1(truth, after)
    moved = np.exp(task.log_probabilities(exact)) - np.exp(task.log_probabilities(quantised))
    is_near_tie = np.abs(moved).max(1) < _BARELY_MOVED
    after[is_near_tie] = before[is_near_tie]
    best_with_one_restored = task.macro_f1(truth, after)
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
