"""The linear baseline that a model must beat: TF-IDF on tokens and characters, and an SVM."""

import re
import unicodedata
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline, make_union
from sklearn.svm import LinearSVC

from textcnn.data.dataset import Dataset
from textcnn.labels.decision import Answers
from textcnn.labels.space import LabelSpace

_HAN = re.compile(r"[\u3400-\u9fff]")
_TOKEN = re.compile(r"[\u3400-\u9fff]|[^\W\u3400-\u9fff]+|[^\w\s]")


def _normalise(text: str) -> str:
    return unicodedata.normalize("NFKC", text).lower()


def baseline_tokens(text: str) -> list[str]:
    """Deliberately not our tokeniser: the baseline is what a user would write in ten lines."""
    return _TOKEN.findall(_normalise(text))


def is_chinese(texts: Sequence[str]) -> bool:
    return sum(bool(_HAN.search(text)) for text in texts) > len(texts) / 2


def fit_baseline(texts: Sequence[str], labels: Answers) -> Any:
    """A fitted scikit-learn pipeline from raw texts to class numbers."""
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
    svm = LinearSVC(C=0.5, class_weight="balanced", random_state=0)
    svm = OneVsRestClassifier(svm) if labels.ndim > 1 else svm
    with warnings.catch_warnings(action="ignore"):
        try:
            return make_pipeline(make_union(tokens, characters), svm).fit(texts, labels)
        except ValueError:  # In a few short rows, no character n-gram may occur twice.
            return make_pipeline(tokens, svm).fit(texts, labels)


def baseline_answers(training: Dataset, labels: LabelSpace, unseen: Sequence[str]) -> Answers:
    known = labels.numbers(training.labels)
    if len(set(training.labels)) < 2:
        return known[:1].repeat(len(unseen), 0)
    model = fit_baseline(training.texts, known)
    if labels.task.is_exclusive:
        return np.asarray(model.predict(unseen))
    margins = model.decision_function(unseen).reshape(len(unseen), -1)
    return labels.task.answers(np.where(known.any(0), margins, -np.inf))
