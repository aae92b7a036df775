"""Comparing a window with the model's reference, and saying what changed and what to do."""

import dataclasses
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from textcnn.base.arrays import Bools1d
from textcnn.inference.classifier import Classifier
from textcnn_monitoring.faults import fault_tests
from textcnn_monitoring.phrases import Phrase, emerging_phrases
from textcnn_monitoring.signals import ALPHA, Signal, signal
from textcnn_monitoring.windows import Window

Kind = Literal["preprocessing", "vocabulary", "class_mix", "confidence"]
FEWEST_ROWS = 100
_UNMEASURED_SHARE = 0.01  # More rows than this could hide the smallest fault that we report.
_BIGRAM_ALPHA = 0.002  # The signal that sees a change of domain best gets most of the allowance.
CLASS_SIGNAL = "class "  # followed by the label
_ADVICE = {
    "preprocessing": (
        "Fix the caller: texts are changed before they reach the model, and retraining won't help."
    ),
    "vocabulary": (
        "Label new data: people are writing about something new. Start with: textcnn review"
    ),
    "confidence": "Label a sample, to see whether accuracy has fallen: textcnn review",
    "class_mix": (
        "The texts look familiar and only their mix has moved, so the model needs no change."
    ),
}


@dataclass(frozen=True)
class Cause:
    kind: Kind
    name: str
    detail: str
    examples: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Finding:
    window: Window
    drift: bool | None  # None if too few rows were measured to say
    verdict: str
    causes: list[Cause] = field(default_factory=list)
    emerging_phrases: list[Phrase] = field(default_factory=list)
    signals: dict[str, Signal] = field(default_factory=dict)

    def as_dict(self) -> dict[str, Any]:
        return {
            "drift": self.drift,
            "verdict": self.verdict,
            "time": self.window.start.isoformat() if self.window.start else None,
            "rows": self.window.rows,
            "rows_unmeasured": self.window.unmeasured,
            "rows_sampled": len(self.window.features),
            "causes": list(map(dataclasses.asdict, self.causes)),
            "emerging_phrases": list(map(dataclasses.asdict, self.emerging_phrases)),
            "signals": {name: own.as_dict() for name, own in self.signals.items()},
        }


def diagnose(classifier: Classifier, window: Window) -> Finding:
    if window.rows < FEWEST_ROWS and not window.unmeasured:
        return Finding(
            window, None, f"No verdict: {window.rows} rows, where it takes {FEWEST_ROWS}."
        )
    if len(window.features) < FEWEST_ROWS:
        return Finding(window, None, f"No verdict: {_unmeasured(classifier, window)}")
    causes, signals = _other_models(classifier, window), {}
    sound = np.ones(len(window.features), np.bool_)
    references = (
        classifier.record.drift_reference.held_out,
        classifier.record.drift_reference.population,
    )
    for name, found, finding in fault_tests(window.features, references):
        signals[name] = found
        if found.alarm:
            detail = f"{found.value:.0%} of texts {finding} (usually {found.usual:.0%})."
            causes.append(Cause("preprocessing", name, detail, _examples(window, found.values)))
            # What a cut spares is the short texts, which are no fair sample.
            sound &= ~found.values & (name != "truncation")
    content, phrases = _content_signals(classifier, window, np.ones_like(sound))
    signals |= content
    if sound.sum() >= FEWEST_ROWS:
        if not sound.all():  # Damaged texts also look new and confusing. Judge the rest alone.
            content, phrases = _content_signals(classifier, window, sound)
        causes += _content_causes(content, phrases, window, sound, causes)
    kinds = {cause.kind for cause in causes if cause.name != "model_version"}
    advice = [text for kind, text in _ADVICE.items() if kind in kinds]
    advice.append("Check the deployment: another model answered some of these texts.")
    if not causes and window.unmeasured > _UNMEASURED_SHARE * window.rows:
        return Finding(window, None, f"No verdict: {_unmeasured(classifier, window)}")
    if not causes:
        return Finding(window, False, "No drift: nothing to do.", signals=signals)
    both = {"preprocessing", "vocabulary"} <= kinds
    verdict = " ".join(["Drift.", *advice[: 1 + both]])
    return Finding(window, True, verdict, causes, phrases if "vocabulary" in kinds else [], signals)


def _unmeasured(classifier: Classifier, window: Window) -> str:
    return (
        f"{window.unmeasured:,} of {window.rows:,} rows could not be measured. Another model than "
        f"{classifier.version} logged them, with --no-text, so there is no text to measure again. "
        "Test them with the model that logged them, and restart the collector after a promotion."
    )


def _other_models(classifier: Classifier, window: Window) -> list[Cause]:
    if not window.strangers:
        return []
    count, versions = sum(window.strangers.values()), ", ".join(list(window.strangers)[:5])
    detail = (
        f"{count:,} of {window.rows:,} texts were answered by another model version ({versions}), "
        f"which may tokenise differently; this one is {classifier.version}. If a rollout explains "
        "that, check a window that starts after it."
    )
    return [Cause("preprocessing", "model_version", detail)]


def _examples(window: Window, flagged: Bools1d) -> list[str]:
    texts = (window.texts[at][:120] for at in np.flatnonzero(flagged))
    return [text for text in dict.fromkeys(texts) if text.strip()][:3]


def _content_signals(
    classifier: Classifier, window: Window, chosen: Bools1d
) -> tuple[dict[str, Signal], list[Phrase]]:
    model, rows, features = (
        classifier.record.drift_reference,
        np.flatnonzero(chosen),
        window.features[chosen],
    )
    references = model.held_out, model.population

    def unseen_only(column: str, **limits: float) -> Signal:
        return signal(features[column], [model.held_out[column]], **limits)

    phrases, flagged = emerging_phrases(classifier, [window.texts[at] for at in rows])
    lengths = [np.log2(1.0 + own["tokens"]) for own in (features, *references)]
    signals = {
        "oov_rate": unseen_only(
            "oov_rate", up=max(0.01, 0.25 * float(model.held_out["oov_rate"].mean()))
        ),
        "unseen_bigram_rate": unseen_only("unseen_bigram_rate", up=0.02, alpha=_BIGRAM_ALPHA),
        "emerging_phrases": Signal(flagged, 0.0, None, 0.025),
        "log2_length": signal(lengths[0], lengths[1:], up=0.5, down=0.5),
        "confidence": unseen_only("confidence", down=0.04),
    }
    if not any(window.texts):  # A log without text cannot show that no phrase is new.
        del signals["emerging_phrases"]
    for at, label in enumerate(classifier.labels):
        shares = [own["predicted"] == at for own in (features, *references)]
        signals[CLASS_SIGNAL + label] = signal(
            shares[0], shares[1:], up=0.05, down=0.05, alpha=ALPHA / (2 * len(classifier.labels))
        )
    labelled = np.array([bool(window.labels[at]) for at in rows])
    truth = classifier.label_space.numbers([window.labels[at] for at in rows[labelled]])
    if len(truth) >= 20 and truth.max() >= 0:
        right = (features["predicted"][labelled] == truth) & (truth >= 0)
        signals["accuracy"] = signal(
            right, [model.held_out["predicted"] == classifier.record.held_out.labels], down=0.05
        )
    return signals, phrases


def _content_causes(
    signals: dict[str, Signal],
    phrases: list[Phrase],
    window: Window,
    sound: Bools1d,
    faults: list[Cause],
) -> list[Cause]:
    alarms, causes = {name: own for name, own in signals.items() if own.alarm}, []

    def moved(name: str) -> str:
        return f"{signals[name].value:.1%} (usually {signals[name].usual:.1%})"

    if alarms.keys() & {"oov_rate", "unseen_bigram_rate", "emerging_phrases"}:
        detail = (
            f"Unknown tokens are {moved('oov_rate')}, and unseen pairs of tokens "
            f"{moved('unseen_bigram_rate')}."
        )
        if phrases:
            detail += (
                " New phrases: " + ", ".join(f"{p.phrase} ({p.count})" for p in phrases[:8]) + "."
            )
        rates = window.features["unseen_bigram_rate"]
        typical = np.array([any(p.phrase in text for p in phrases[:3]) for text in window.texts])
        shown = typical if phrases else rates >= np.quantile(rates[sound], 0.95)
        causes.append(Cause("vocabulary", "new_words", detail, _examples(window, shown & sound)))
    if classes := [name for name in alarms if name.startswith(CLASS_SIGNAL)]:
        classes.sort(key=lambda name: -abs(alarms[name].value - alarms[name].usual))
        detail = "; ".join(
            f"{name.removeprefix(CLASS_SIGNAL)} is {moved(name)}" for name in classes[:5]
        )
        causes.append(Cause("class_mix", "predicted_classes", f"Of the predictions, {detail}."))
    causes += [
        Cause("confidence", name, f"Mean {name} is {moved(name)}.")
        for name in ("confidence", "accuracy")
        if name in alarms
    ]
    # Other topics come in other lengths, so length is a cause only where nothing else is.
    if "log2_length" in alarms and not causes and not faults:
        factor = 2 ** (alarms["log2_length"].value - alarms["log2_length"].usual)
        detail = f"Texts are {factor:.1f} times their usual length, as if another field were sent."
        causes.append(Cause("preprocessing", "length", detail, _examples(window, sound)))
    return causes
