"""The verdict on a window that has drifted: what to do, given what its rows hold."""

from collections.abc import Mapping, Set

from textcnn_monitoring.signals import Signal
from textcnn_monitoring.windows import Window

_FIX = "Fix the caller: texts are changed before they reach the model, and retraining won't help."
_NEW = "people are writing about something new."
_NO_TEXT = "This log has no text to label, so first collect some without --no-text."
_MIX = "The texts look familiar and only their mix has moved, so the model needs no change."


def advice(kinds: Set[str], window: Window, signals: Mapping[str, Signal]) -> str:
    labelled = sum(map(bool, window.labels)) > len(window.labels) / 2
    steps = [_FIX] if "preprocessing" in kinds else []
    if "vocabulary" in kinds and labelled:
        steps.append(f"Add these labelled rows to the training data, and retrain: {_NEW}")
    elif "vocabulary" in kinds:
        start = "Start with: textcnn review" if any(window.texts) else _NO_TEXT
        steps.append(f"Label new data: {_NEW} {start}")
    return " ".join(steps) or (_on_confidence(window, signals) if "confidence" in kinds else _MIX)


def _on_confidence(window: Window, signals: Mapping[str, Signal]) -> str:
    if "accuracy" in signals and signals["accuracy"].alarm:
        return "Accuracy has fallen. Check these labels, and retrain with these rows added."
    if "accuracy" in signals:
        return "Confidence is down, but the labelled rows show no fall in accuracy."
    if not any(window.texts):
        return f"The model is less sure than usual, and accuracy may have fallen. {_NO_TEXT}"
    return "Label a sample, to see whether accuracy has fallen: textcnn review"
