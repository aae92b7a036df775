"""How many texts a model's rules can match, when there are no texts to try them on."""

import numpy as np

from textcnn.inference.classifier import Classifier
from textcnn.inference.fingerprints import in_bloom_filter
from textcnn.text.hashing import find_rows, hash_tokens
from textcnn.text.ngrams import PAIR, TOKEN, ngrams
from textcnn.text.tokenizer import owners


def most_matched(classifier: Classifier) -> float:
    """An upper limit on their share of the training rows.

    A phrase is in no more rows than its rarest token or pair, and an n-gram's idf says how many
    rows have it. A common token whose idf the model lacks could be in all of them.
    """
    model = classifier.sections
    rules = classifier.sections.rules
    if not rules:
        return 0.0
    scan = classifier.sections.text.scan([rule.phrase for rule in rules])
    grams = ngrams(scan)
    rule_of = owners(grams.offsets)
    shares = np.append(np.exp(1 - model.ngrams.idf.astype(np.float64)), 1.0)
    places = find_rows(model.ngrams.keys, grams.keys)
    is_common = find_rows(hash_tokens(model.text.vocabulary), grams.keys) >= 0
    is_rare_token = (grams.kinds == TOKEN) & ~is_common
    is_seen = in_bloom_filter(classifier.file.record.drift_reference.seen_ngrams, grams.keys)
    of_grams = np.where((places < 0) & (is_rare_token | ~is_seen), 0, shares[places])

    # A pair with the text's start or end says something only of a phrase that is the whole text.
    is_inside = (grams.tokens >= 0) & (grams.tokens < np.diff(scan.offsets)[rule_of] - 1)
    is_whole = np.array([rule.equals for rule in rules])[rule_of]
    telling = (grams.kinds == TOKEN) | ((grams.kinds == PAIR) & (is_inside | is_whole))
    of_rules = np.ones(len(rules))
    np.minimum.at(of_rules, rule_of[telling], of_grams[telling])
    return min(float(of_rules.sum()), 1.0)
