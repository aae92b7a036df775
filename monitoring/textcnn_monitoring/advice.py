"""The verdict on a window that has drifted: what to do, given what its rows hold."""

from collections.abc import Mapping, Set

from textcnn_monitoring.signals import Signal
from textcnn_monitoring.windows import Window
from textcnn_monitoring.wording import Bilingual, joined, say


def advice(kinds: Set[str], window: Window, signals: Mapping[str, Signal]) -> Bilingual:
    labelled = window.labelled > len(window.features) / 2
    steps = ["fix_caller"] if "preprocessing" in kinds else []
    if "new_class" in kinds:
        steps.append("add_class")
    elif "promise" in kinds:
        steps.append("keep_promise")
    elif "vocabulary" in kinds and labelled:
        steps.append("add_rows")
    elif "vocabulary" in kinds:
        steps += ["label_new", "start_review" if any(window.texts) else "no_text"]
    steps = steps or (_on_confidence(window, signals) if "confidence" in kinds else ["only_mix"])
    return joined(*map(say, steps))


def _on_confidence(window: Window, signals: Mapping[str, Signal]) -> list[str]:
    if "accuracy" in signals:
        return ["accuracy_fell" if signals["accuracy"].alarm else "accuracy_held"]
    return ["label_sample"] if any(window.texts) else ["less_sure", "no_text"]
