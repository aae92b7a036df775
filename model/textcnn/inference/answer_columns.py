"""The columns that a scored table gets, whether it is a file, a DataFrame or MLflow's output."""

from collections.abc import Iterator, Sequence

import numpy as np

from textcnn.base.arrays import Floats1d
from textcnn.inference.answers import OOV_RATE, Answers

Columns = dict[str, Sequence[object] | Floats1d]  # In an array, NaN is no value.


def answer_columns(answers: Answers, top: int | None = None, *, nested: bool = False) -> Columns:
    """With `top`, only so many of a text's likeliest classes are given.

    With `nested`, as for JSON, a text's labels are a list and its probabilities are one dict.
    """
    names = answers.names
    columns: Columns = {
        "predicted_label": answers.label,
        "confidence": answers.confidences.round(6),
        "decision": answers.decision,
        "reason": answers.reason,
        "oov_rate": answers.rows[:, OOV_RATE].round(4),
    }
    if names.takes_several:
        columns["predicted_labels"] = (
            answers.labels if nested else list(map(" | ".join, answers.labels))
        )
    if names.parents:
        columns["sure_parent"] = answers.sure_parent
    if names.rules:
        columns["rule"] = answers.rule
    if top == 0:
        return columns
    if top is None:
        shares = np.ascontiguousarray(answers.class_probabilities.T).round(6)
        if not nested:
            return columns | {f"p_{name}": x for name, x in zip(names.labels, shares, strict=True)}
        rows = (zip(names.labels, row, strict=True) for row in shares.T.tolist())
        return columns | {"probabilities": list(map(dict, rows))}
    ranks = list(_likeliest(answers, top))
    if nested:
        pairs = (zip(classes, shares.tolist(), strict=True) for classes, shares in ranks)
        return columns | {"probabilities": list(map(dict, zip(*pairs, strict=True)))}
    for rank, (classes, shares) in enumerate(ranks, 1):
        columns |= {f"top_{rank}": classes, f"top_{rank}_p": shares}
    return columns


def _likeliest(answers: Answers, top: int) -> Iterator[tuple[list[str], Floats1d]]:
    """For each rank, every text's class and its probability."""
    left = answers.class_probabilities.copy()
    rows = np.arange(len(left))
    for _ in range(min(top, left.shape[1])):
        numbers = left.argmax(1)
        yield [answers.names.labels[x] for x in numbers.tolist()], left[rows, numbers].round(6)
        left[rows, numbers] = -1
