"""A task that no bag of tokens or of pairs can solve, so that it fails if the CNN is broken."""

import numpy as np

import textcnn

MARKS = "甲乙"
FILLERS = list("的了在是我有和就不人都一")


def ordered(count, seed):
    """Each text has the same two marks, three tokens apart. Its label says which comes first."""
    random = np.random.default_rng(seed)
    labels = random.integers(2, size=count)
    texts = []
    for label in labels:
        tokens = random.choice(FILLERS, 14)
        start = random.integers(3, 8)
        tokens[[start, start + 3]] = MARKS[label], MARKS[1 - label]
        texts.append("".join(tokens))
    return texts, list(map(str, labels))


def accuracy(widths):
    model = textcnn.train(*ordered(600, 0), widths=widths, filters=32, refit=False, seed=0)
    return textcnn.evaluate(model, *ordered(400, 1)).accuracy


def test_only_a_window_that_holds_both_marks_learns_their_order():
    assert accuracy((4,)) > 0.97
    assert accuracy((1,)) < 0.6
