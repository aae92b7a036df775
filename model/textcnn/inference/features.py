"""What monitoring measures of each text. The drift reference and the traffic log hold these."""

from collections.abc import Sequence

import numpy as np

from textcnn.arrays import Array
from textcnn.inference.classifier import Classifier
from textcnn.inference.decision import Scores
from textcnn.inference.fingerprints import in_bloom_filter
from textcnn.text.damage import damage_flags
from textcnn.text.ngrams import PAIR, Ngrams, ngrams
from textcnn.text.scanner import Scan
from textcnn.text.scripts import main_scripts
from textcnn.text.text_lists import chunks
from textcnn.text.tokenizer import owners

EDGE_TOKENS = 2
_END_CHARACTERS = 2_000

TextFeatures = np.dtype(
    [
        ("characters", np.int32),  # so that a cut at a fixed length shows
        ("tokens", np.int32),
        ("oov_rate", np.float32),
        ("unseen_bigram_rate", np.float32),
        ("script", np.uint8),  # an index into `scripts.SCRIPTS`
        ("damage", np.uint8),  # bits for `damage.DAMAGE`
        ("opening", np.uint16),  # short hashes of the first and the last tokens, to spot a template
        ("closing", np.uint16),
        ("confidence", np.float32),
        ("predicted", np.int16),  # the most probable class; -1 if the text has no known token
    ]
)


def text_features(classifier: Classifier, texts: Sequence[str], scores: Scores) -> Array:
    features = np.zeros(len(texts), TextFeatures)
    abridged = list(map(_abridged, texts))
    for part in chunks(abridged):
        _measure_tokens(classifier, abridged[part], features[part])
    features["characters"] = [len(text.strip()) for text in texts]
    features["tokens"] = scores.tokens
    features["oov_rate"] = scores.oov_rates
    features["damage"] = [damage_flags(text) for text in abridged]
    features["confidence"] = scores.probabilities.max(1)
    known = scores.unknown_tokens < scores.tokens
    features["predicted"] = np.where(known, scores.probabilities.argmax(1), -1)
    return features


def _abridged(text: str) -> str:
    """The two ends of a long text stand for it, which bounds the time and memory of measuring."""
    if len(text) <= 2 * _END_CHARACTERS:
        return text
    text = text.strip()
    return text[:_END_CHARACTERS] + text[_END_CHARACTERS:][-_END_CHARACTERS:]


def _measure_tokens(classifier: Classifier, texts: Sequence[str], features: Array) -> None:
    found = classifier.tokenizer.scan(texts)
    unseen = _unseen_pairs(classifier.model.seen_ngrams, ngrams(found))
    features["unseen_bigram_rate"] = unseen / (np.diff(found.offsets) + 1)
    features["script"] = main_scripts(found)
    features["opening"], features["closing"] = _edges(found)


def _unseen_pairs(seen_ngrams: Array, grams: Ngrams) -> Array:
    pairs = grams.kinds == PAIR
    unseen = ~in_bloom_filter(seen_ngrams, grams.keys[pairs])
    return np.bincount(owners(grams.offsets)[pairs], unseen, len(grams.offsets) - 1)


def as_columns(features: Array) -> dict[str, Array]:
    return {name: features[name] for name in features.dtype.names or ()}


def _edges(found: Scan) -> Array:
    """Two hashes a text; 0 for a text too short to have anything besides its edge."""
    edges = np.zeros((2, len(found.offsets) - 1), np.uint16)
    long = np.diff(found.offsets) > EDGE_TOKENS
    steps = np.arange(EDGE_TOKENS)
    for side, starts in enumerate((found.offsets[:-1], found.offsets[1:] - EDGE_TOKENS)):
        mixed = found.hashes[starts[long, None] + steps] * (2 * steps + 1).astype(np.uint64)
        edges[side, long] = mixed.sum(1) % np.uint64(65_535) + np.uint64(1)
    return edges
