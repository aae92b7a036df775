"""Comparing texts with the reference of the model that served them, and saying what changed.

A new signal is an entry in `_content_signals`, or a `FaultTest` in faults.py.
"""

import dataclasses
from typing import NamedTuple

import numpy as np

from textcnn.artifact.sections import DriftReference
from textcnn.base.arrays import Bools1d, Numbers1d, Records1d
from textcnn.inference.classifier import Classifier
from textcnn_monitoring.causes import CLASS_SIGNAL, Cause
from textcnn_monitoring.examples import fault_examples, phrase_examples
from textcnn_monitoring.faults import fault_tests
from textcnn_monitoring.phrases import Phrase, emerging_phrases
from textcnn_monitoring.samples import Sample, thinned
from textcnn_monitoring.signals import ALPHA, Reading, Reference, signal
from textcnn_monitoring.wording import joined, say

FEWEST_ROWS = 100  # A smaller window is tested for damage and by its labels, and is never healthy.
_BIGRAM_ALPHA = 0.002  # The signal that sees a change of domain best gets most of the allowance.
_NOVELTY = {"oov_rate", "unseen_bigram_rate", "emerging_phrases"}


class Finding(NamedTuple):
    causes: list[Cause]
    signals: dict[str, Reading]
    phrases: list[Phrase]
    is_content_tested: bool  # It is not if too few texts are sound.


def diagnose(classifier: Classifier, sample: Sample) -> Finding:
    if not len(sample.features):
        return Finding([], {}, [], False)
    signals, causes, sound = _faults(classifier, sample)
    phrases: list[Phrase] = []
    is_tested = bool(sound.sum() >= FEWEST_ROWS)
    if is_tested:  # Damaged texts also look new and confusing, so the rest are judged alone.
        content, phrases = _content_signals(classifier, sample, sound)
        causes += _content_causes(content, phrases, sample, sound, has_fault=bool(causes))
        signals |= content
    elif len(sound) >= FEWEST_ROWS:  # for the charts
        signals |= _content_signals(classifier, sample, np.ones_like(sound))[0]
    return Finding(causes, signals, phrases, is_tested)


def _reference_of(classifier: Classifier) -> DriftReference:
    record = classifier.file.record
    if not (traffic := record.held_out.traffic):
        return record.drift_reference
    kept = record.drift_reference.held_out[thinned(traffic.weights)]
    return dataclasses.replace(record.drift_reference, held_out=kept)


def _faults(
    classifier: Classifier, sample: Sample
) -> tuple[dict[str, Reading], list[Cause], Bools1d]:
    """The signals and causes of damage, and which rows are sound."""
    reference = _reference_of(classifier)
    signals = {}
    causes = []
    sound = np.ones(len(sample.features), np.bool_)
    for test in fault_tests(sample.features, (reference.held_out, reference.population)):
        signals[test.name] = reading = test.reading
        if reading.alarm:
            detail = test.finding(now=reading.value, usual=reading.usual)
            examples = fault_examples(_texts(sample, test.affected), test.name, test.shown_at)
            causes.append(Cause.of("preprocessing", test.name, detail, examples))
            # What a cut spares is the short texts, which are no fair sample.
            sound &= ~test.affected & (test.name != "truncation")
    return signals, causes, sound


def _texts(sample: Sample, chosen: Bools1d) -> list[str]:
    return [sample.texts[at] for at in np.flatnonzero(chosen)]


def _content_signals(
    classifier: Classifier, sample: Sample, chosen: Bools1d
) -> tuple[dict[str, Reading], list[Phrase]]:
    reference = _reference_of(classifier)
    features = sample.features[chosen]
    held_out = reference.held_out
    classes = features["predicted"]

    def against_held_out(column: str, **limits: float) -> Reading:
        usual = Reference(held_out[column], held_out["predicted"])
        return signal(features[column], [usual], classes, **limits)

    def length(rows: Records1d) -> Numbers1d:
        lengths: Numbers1d = np.log2(1.0 + rows["tokens"])
        return lengths

    flagged, phrases = emerging_phrases(classifier, _texts(sample, chosen), classes)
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
    if any(sample.texts):  # A log without text cannot show that no phrase is new.
        signals["emerging_phrases"] = Reading(float(flagged.mean()), 0, None, 0.025)
    alpha = ALPHA / (2 * len(classifier.labels))
    for number, label in enumerate(classifier.labels):
        usual = [Reference(rows["predicted"] == number) for rows in samples]
        signals[CLASS_SIGNAL + label] = signal(
            classes == number, usual, up=0.05, down=0.05, alpha=alpha
        )
    is_new = any(signals[name].alarm for name in _NOVELTY if name in signals)
    return signals, phrases() if is_new else []


def _content_causes(
    signals: dict[str, Reading],
    phrases: list[Phrase],
    sample: Sample,
    sound: Bools1d,
    *,
    has_fault: bool,
) -> list[Cause]:
    alarms = {name: reading for name, reading in signals.items() if reading.alarm}
    causes = []

    if alarms.keys() & _NOVELTY:
        detail = say("new_words", tokens=signals["oov_rate"], pairs=signals["unseen_bigram_rate"])
        texts = _texts(sample, sound)
        novelty = sample.features["unseen_bigram_rate"][sound]
        newest_first = (texts[at] for at in np.argsort(-novelty, kind="stable"))
        examples = phrase_examples(newest_first, [x.phrase for x in phrases[:3]] or [""])
        causes.append(Cause.of("vocabulary", "new_words", detail, examples))
    if classes := [name for name in alarms if name.startswith(CLASS_SIGNAL)]:
        classes.sort(key=lambda name: -abs(alarms[name].value - alarms[name].usual))
        keys = ["class_share"] * (len(classes[:5]) - 1) + ["last_class_share"]
        shares = (
            say(key, label=name.removeprefix(CLASS_SIGNAL), share=alarms[name])
            for key, name in zip(keys, classes, strict=False)
        )
        detail = joined(say("of_predictions"), *shares)
        causes.append(Cause.of("class_mix", "predicted_classes", detail))
    if "confidence" in alarms:
        detail = say("confidence", mean=alarms["confidence"])
        causes.append(Cause.of("confidence", "confidence", detail))
    # Other topics come in other lengths, so length is a cause only where nothing else is.
    if "log2_length" in alarms and not causes and not has_fault:
        factor = 2 ** (alarms["log2_length"].value - alarms["log2_length"].usual)
        detail = say("length", factor=factor)
        texts = _texts(sample, sound)
        lengths = sample.features["tokens"][sound]
        typical = np.argsort(np.abs(lengths - np.median(lengths)), kind="stable")
        examples = fault_examples((texts[at] for at in typical), "length", "start")
        causes.append(Cause.of("preprocessing", "length", detail, examples))
    return causes
