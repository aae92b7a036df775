"""Comparing a window with the reference of the model that served it, and saying what changed.

A new signal is an entry in `_content_signals`, a `Test` in faults.py, or a `LabelTest` in
true_labels.py.
"""

from dataclasses import dataclass, field

import numpy as np

from textcnn.base.arrays import Bools1d, Numbers1d, Records1d
from textcnn.inference.classifier import Classifier
from textcnn_monitoring.advice import advice
from textcnn_monitoring.causes import Cause
from textcnn_monitoring.examples import fault_examples, phrase_examples
from textcnn_monitoring.faults import fault_tests
from textcnn_monitoring.phrases import Phrase, emerging_phrases
from textcnn_monitoring.signals import ALPHA, Reference, Signal, signal
from textcnn_monitoring.true_labels import label_tests
from textcnn_monitoring.windows import Window
from textcnn_monitoring.wording import Bilingual, joined, say

FEWEST_ROWS = 100  # A smaller window is tested for damage and by its labels, and is never healthy.
CLASS_SIGNAL = "class "  # followed by the label
_UNMEASURED_SHARE = 0.01  # More rows than this could hide the smallest fault that we report.
_BIGRAM_ALPHA = 0.002  # The signal that sees a change of domain best gets most of the allowance.


@dataclass(frozen=True)
class Finding:
    window: Window
    drift: bool | None  # None if too few rows were measured to say
    said: Bilingual
    causes: list[Cause] = field(default_factory=list)
    emerging_phrases: list[Phrase] = field(default_factory=list)
    signals: dict[str, Signal] = field(default_factory=dict)

    @property
    def verdict(self) -> str:
        return self.said.en


def diagnose(classifier: Classifier | None, window: Window) -> Finding:
    """`classifier` is the model that served the window, or None if it could not be found."""
    if classifier is None:
        return Finding(
            window,
            None,
            say("no_model", rows=window.rows, versions=", ".join(window.versions)),
        )
    signals, causes, sound = _faults(classifier, window) if len(window.features) else ({}, [], None)
    phrases: list[Phrase] = []
    if sound is not None and len(sound) >= FEWEST_ROWS:
        # Damaged texts also look new and confusing, so the rest are judged alone.
        judged = sound if sound.sum() >= FEWEST_ROWS else np.ones_like(sound)
        content, phrases = _content_signals(classifier, window, judged)
        signals |= content
        if judged is sound:
            causes += _content_causes(content, phrases, window, sound, has_fault=bool(causes))
    for test in label_tests(classifier, window):
        signals[test.name] = test.signal
        causes += [test.cause] if test.signal.alarm else []
    if kinds := {cause.kind for cause in causes}:
        verdict = joined(say("drift"), advice(kinds, window, signals))
        return Finding(
            window, True, verdict, causes, phrases if "vocabulary" in kinds else [], signals
        )
    if window.unmeasured > _UNMEASURED_SHARE * window.rows:
        return Finding(
            window,
            None,
            say(
                "unmeasured",
                unmeasured=window.unmeasured,
                rows=window.rows,
                version=classifier.version,
            ),
        )
    if len(window.features) < FEWEST_ROWS:
        return Finding(window, None, say("too_few", rows=window.rows, least=FEWEST_ROWS))
    return Finding(window, False, say("no_drift"), signals=signals)


def _faults(
    classifier: Classifier, window: Window
) -> tuple[dict[str, Signal], list[Cause], Bools1d]:
    """The signals and causes of damage, and which rows are sound."""
    reference = classifier.file.record.drift_reference
    signals = {}
    causes = []
    sound = np.ones(len(window.features), np.bool_)
    for test in fault_tests(window.features, (reference.held_out, reference.population)):
        signals[test.name] = test.signal
        reading = test.signal.reading
        if reading.alarm:
            detail = test.finding(now=reading.value, usual=reading.usual)
            examples = fault_examples(_texts(window, test.signal.values), test.name, test.shown_at)
            causes.append(Cause.of("preprocessing", test.name, detail, examples))
            # What a cut spares is the short texts, which are no fair sample.
            sound &= ~test.signal.values & (test.name != "truncation")
    return signals, causes, sound


def _texts(window: Window, chosen: Bools1d) -> list[str]:
    return [window.texts[at] for at in np.flatnonzero(chosen)]


def _content_signals(
    classifier: Classifier, window: Window, chosen: Bools1d
) -> tuple[dict[str, Signal], list[Phrase]]:
    reference = classifier.file.record.drift_reference
    features = window.features[chosen]
    held_out = reference.held_out
    classes = features["predicted"]

    def against_held_out(column: str, **limits: float) -> Signal:
        usual = Reference(held_out[column], held_out["predicted"])
        return signal(features[column], [usual], classes, **limits)

    def length(rows: Records1d) -> Numbers1d:
        lengths: Numbers1d = np.log2(1.0 + rows["tokens"])
        return lengths

    phrases, flagged = emerging_phrases(classifier, _texts(window, chosen), classes)
    samples = held_out, reference.population
    usual_lengths = [Reference(length(rows), rows["predicted"]) for rows in samples]
    signals = {
        "oov_rate": against_held_out(
            "oov_rate", up=max(0.01, 0.25 * held_out["oov_rate"].mean().item())
        ),
        "unseen_bigram_rate": against_held_out("unseen_bigram_rate", up=0.02, alpha=_BIGRAM_ALPHA),
        "log2_length": signal(length(features), usual_lengths, classes, up=0.5, down=0.5),
        "confidence": against_held_out("confidence", down=0.04),
    }
    if any(window.texts):  # A log without text cannot show that no phrase is new.
        signals["emerging_phrases"] = Signal.up_to(flagged, 0.025)
    alpha = ALPHA / (2 * len(classifier.labels))
    for number, label in enumerate(classifier.labels):
        usual = [Reference(rows["predicted"] == number) for rows in samples]
        signals[CLASS_SIGNAL + label] = signal(
            classes == number, usual, up=0.05, down=0.05, alpha=alpha
        )
    return signals, phrases


def _content_causes(
    signals: dict[str, Signal],
    phrases: list[Phrase],
    window: Window,
    sound: Bools1d,
    *,
    has_fault: bool,
) -> list[Cause]:
    alarms = {name: x.reading for name, x in signals.items() if x.alarm}
    causes = []

    if alarms.keys() & {"oov_rate", "unseen_bigram_rate", "emerging_phrases"}:
        detail = say(
            "new_words",
            tokens=signals["oov_rate"].reading,
            pairs=signals["unseen_bigram_rate"].reading,
        )
        texts = _texts(window, sound)
        novelty = window.features["unseen_bigram_rate"][sound]
        newest_first = (texts[at] for at in np.argsort(-novelty, kind="stable"))
        examples = phrase_examples(newest_first, [x.phrase for x in phrases[:3]] or [""])
        causes.append(Cause.of("vocabulary", "new_words", detail, examples))
    if classes := [name for name in alarms if name.startswith(CLASS_SIGNAL)]:
        classes.sort(key=lambda name: -abs(alarms[name].value - alarms[name].usual))
        shares = (
            say(
                "last_class_share" if name == classes[:5][-1] else "class_share",
                label=name.removeprefix(CLASS_SIGNAL),
                share=alarms[name],
            )
            for name in classes[:5]
        )
        causes.append(
            Cause.of("class_mix", "predicted_classes", joined(say("of_predictions"), *shares))
        )
    if "confidence" in alarms:
        causes.append(
            Cause.of("confidence", "confidence", say("confidence", mean=alarms["confidence"]))
        )
    # Other topics come in other lengths, so length is a cause only where nothing else is.
    if "log2_length" in alarms and not causes and not has_fault:
        factor = 2 ** (alarms["log2_length"].value - alarms["log2_length"].usual)
        detail = say("length", factor=factor)
        texts = _texts(window, sound)
        lengths = window.features["tokens"][sound]
        typical = np.argsort(np.abs(lengths - np.median(lengths)), kind="stable")
        examples = fault_examples((texts[at] for at in typical), "length", "start")
        causes.append(Cause.of("preprocessing", "length", detail, examples))
    return causes
