"""What monitoring measures of each text. The drift reference and the traffic log hold these."""

from collections.abc import Sequence

import numpy as np

from textcnn.artifact.sections import TEXT_FEATURES, Model
from textcnn.base.arrays import Bytes1d, Floats2d, Ints1d, Ints2d, Records1d
from textcnn.inference.fingerprints import in_bloom_filter
from textcnn.labels.decision import Answers, Scores
from textcnn.labels.policy import Policy
from textcnn.labels.space import LabelSpace
from textcnn.text.damage import damage_flags
from textcnn.text.ngrams import PAIR, Ngrams, ngrams
from textcnn.text.scanner import Scan
from textcnn.text.scripts import main_scripts
from textcnn.text.text_lists import chunks
from textcnn.text.tokenizer import owners

EDGE_TOKENS = 2
_END_CHARACTERS = 2_000
_READABLE = np.array([[1.0, 0.0, 0.0, -1.0]])  # the `Scores.signals` of a text with a known token


def text_features(
    model: Model, texts: Sequence[str], scores: Scores, seen_ngrams: Bytes1d
) -> Records1d:
    """A row of TEXT_FEATURES for each text. `seen_ngrams` is from the drift reference."""
    features = np.zeros(len(texts), TEXT_FEATURES)
    abridged = list(map(_abridged, texts))
    for part in chunks(abridged):
        _measure_tokens(model.text.scan(abridged[part]), seen_ngrams, features[part])
    features["characters"] = [len(text.strip()) for text in texts]
    features["tokens"] = scores.tokens
    features["oov_rate"] = scores.oov_rates
    features["damage"] = [damage_flags(text) for text in abridged]
    labels = model.labels
    readable = scores.unknown_tokens < scores.tokens
    answers = plain_answers(labels, scores.probabilities)
    features["confidence"] = labels.task.confidence(scores.probabilities, answers)
    features["predicted"] = np.where(readable, scores.probabilities.argmax(1), -1)
    return features


def plain_answers(labels: LabelSpace, probabilities: Floats2d) -> Answers:
    """Without the policy, so that models that differ only by theirs give the same measurements."""
    scores = Scores(probabilities, _READABLE.repeat(len(probabilities), 0))
    return Policy().decide(labels, scores).labels


def _abridged(text: str) -> str:
    """The two ends of a long text stand for it, which bounds the time and memory of measuring."""
    if len(text) <= 2 * _END_CHARACTERS:
        return text
    text = text.strip()
    return text[:_END_CHARACTERS] + text[_END_CHARACTERS:][-_END_CHARACTERS:]


def _measure_tokens(scan: Scan, seen_ngrams: Bytes1d, features: Records1d) -> None:
    unseen = _unseen_pairs(seen_ngrams, ngrams(scan))
    features["unseen_bigram_rate"] = unseen / (np.diff(scan.offsets) + 1)
    features["script"] = main_scripts(scan)
    features["opening"], features["closing"] = _edges(scan)


def _unseen_pairs(seen_ngrams: Bytes1d, grams: Ngrams) -> Ints1d:
    pairs = grams.kinds == PAIR
    unseen = ~in_bloom_filter(seen_ngrams, grams.keys[pairs])
    return np.bincount(owners(grams.offsets)[pairs], unseen, len(grams.offsets) - 1)


def _edges(scan: Scan) -> Ints2d:
    """Two hashes a text; 0 for a text too short to have anything besides its edge."""
    edges = np.zeros((2, len(scan.offsets) - 1), np.uint16)
    long = np.diff(scan.offsets) > EDGE_TOKENS
    steps = np.arange(EDGE_TOKENS)
    for side, starts in enumerate((scan.offsets[:-1], scan.offsets[1:] - EDGE_TOKENS)):
        mixed = scan.hashes[starts[long, None] + steps] * (2 * steps + 1).astype(np.uint64)
        edges[side, long] = mixed.sum(1) % np.uint64(65_535) + np.uint64(1)
    return edges
