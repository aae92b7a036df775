"""A small, fast, exactly explainable classifier for short Chinese and English texts."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from textcnn.api import audit, compare, evaluate, train
    from textcnn.curation.audit import Audit
    from textcnn.errors import TextCNNError
    from textcnn.evaluation.comparison import Comparison
    from textcnn.evaluation.evaluate_outcome import Evaluation
    from textcnn.inference.classifier import Classifier
    from textcnn.inference.explanation import Explanation, Span
    from textcnn.inference.prediction import Prediction

__version__ = "0.3.0"
__all__ = [
    "Audit", "Classifier", "Comparison", "Evaluation", "Explanation", "Prediction", "Span",
    "TextCNNError", "audit", "compare", "evaluate", "train",
]  # fmt: skip

_HOMES = {
    **dict.fromkeys(("audit", "compare", "evaluate", "train"), "api"),
    "Audit": "curation.audit",
    "Classifier": "inference.classifier",
    "Comparison": "evaluation.comparison",
    "Evaluation": "evaluation.evaluate_outcome",
    "Explanation": "inference.explanation",
    "Prediction": "inference.prediction",
    "Span": "inference.explanation",
    "TextCNNError": "errors",
}


def __dir__() -> list[str]:
    return [*globals(), *_HOMES]


def __getattr__(name: str) -> Any:
    # On demand, so that `textcnn --help` doesn't wait for NumPy.
    if name not in _HOMES:
        raise AttributeError(f"module 'textcnn' has no attribute '{name}'")
    return getattr(importlib.import_module(f"textcnn.{_HOMES[name]}"), name)
