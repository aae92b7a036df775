"""The linear baseline that a model must beat: TF-IDF on tokens and characters, and an SVM."""

import re
import unicodedata
import warnings
from collections.abc import Sequence
from itertools import compress
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline, make_union
from sklearn.svm import LinearSVC

from textcnn.data.dataset import Dataset
from textcnn.evaluation.out_of_fold import stored_places
from textcnn.inference.classifier import Classifier
from textcnn.labels.decision import LabelArray
from textcnn.labels.space import LabelSpace

_MOST_WEIGHTS_AT_ONCE = 10_000_000
_HAN = re.compile(r"[\u3400-\u9fff]")
_TOKEN = re.compile(r"[\u3400-\u9fff]|[^\W\u3400-\u9fff]+|[^\w\s]")


def _normalise(text: str) -> str:
    return unicodedata.normalize("NFKC", text).lower()


def baseline_tokens(text: str) -> list[str]:
    """Deliberately not our tokeniser: the baseline is what a user would write in ten lines."""
    return _TOKEN.findall(_normalise(text))


def is_chinese(texts: Sequence[str]) -> bool:
    return sum(bool(_HAN.search(text)) for text in texts) > len(texts) / 2


def _fitted_features(texts: Sequence[str]) -> tuple[Any, sparse.csr_matrix]:
    tokens = TfidfVectorizer(
        tokenizer=baseline_tokens, token_pattern=None, ngram_range=(1, 2), sublinear_tf=True
    )
    characters = TfidfVectorizer(
        analyzer="char",
        preprocessor=_normalise,
        ngram_range=(1, 3) if is_chinese(texts) else (2, 5),
        min_df=2,
        sublinear_tf=True,
    )
    with warnings.catch_warnings(action="ignore"):
        try:
            return (both := make_union(tokens, characters)), both.fit_transform(texts)
        except ValueError:  # In a few short rows, no character n-gram may occur twice.
            return tokens, tokens.fit_transform(texts)


def fit_baseline(texts: Sequence[str], labels: LabelArray) -> Any:
    """A fitted scikit-learn pipeline from raw texts to class numbers, for one label a text."""
    vectorizer, features = _fitted_features(texts)
    return make_pipeline(vectorizer, _fitted_svm(features, labels, "balanced"))


def _fitted_svm(features: sparse.csr_matrix, labels: LabelArray, class_weight: Any) -> LinearSVC:
    with warnings.catch_warnings(action="ignore"):
        return LinearSVC(C=0.5, class_weight=class_weight, random_state=0).fit(features, labels)


def baseline_answers(training: Dataset, labels: LabelSpace, unseen: Sequence[str]) -> LabelArray:
    known = labels.numbers(training.labels)
    if len(set(training.labels)) < 2:
        return known[:1].repeat(len(unseen), 0)
    vectorizer, features = _fitted_features(training.texts)
    asked = vectorizer.transform(unseen)
    classes = len(np.unique(known))
    if labels.task.is_exclusive and classes * features.shape[1] <= _MOST_WEIGHTS_AT_ONCE:
        return np.asarray(_fitted_svm(features, known, "balanced").predict(asked))
    # Each class against the rest, in turn. With one label a text, that is what liblinear does too.
    margins = np.full((len(unseen), len(labels)), -np.inf)
    for number, has in enumerate(labels.matrix(known).T):
        if has.all():
            margins[:, number] = 1
        elif has.any():
            weight = (
                {True: len(has) / classes / has.sum()} if labels.task.is_exclusive else "balanced"
            )
            margins[:, number] = _fitted_svm(features, has, weight).decision_function(asked)
    return labels.task.answers(margins)


def rival_answers(
    classifier: Classifier, training: Dataset, labels: LabelSpace, texts: Sequence[str]
) -> LabelArray:
    """Return the baseline's answers, out of fold for the texts where the model's scores are."""
    places = stored_places(classifier, texts)
    is_stored = places >= 0
    own = classifier.sections.labels
    stored = own.task.unpacked(classifier.file.record.held_out.baseline, len(own))
    answers = labels.translated(stored[places], own)
    if not is_stored.all():
        answers[~is_stored] = baseline_answers(training, labels, list(compress(texts, ~is_stored)))
    return answers
