"""A small, fast, exactly explainable classifier for short Chinese and English texts."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from textcnn.errors import TextCNNError
    from textcnn.inference.classifier import Classifier, Prediction
    from textcnn.inference.explanation import Explanation, Span

__version__ = "0.1.0"
__all__ = ["Classifier", "Explanation", "Prediction", "Span", "TextCNNError"]

_HOMES = {
    "Classifier": "inference.classifier",
    "Prediction": "inference.classifier",
    "Explanation": "inference.explanation",
    "Span": "inference.explanation",
    "TextCNNError": "errors",
}


def __getattr__(name: str) -> Any:
    # On demand, so that `textcnn --help` doesn't wait for Numba.
    if name not in _HOMES:
        raise AttributeError(f"module 'textcnn' has no attribute '{name}'")
    return getattr(importlib.import_module(f"textcnn.{_HOMES[name]}"), name)
