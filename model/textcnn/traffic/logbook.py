"""Turning answered texts into log records. Both servers and the collector do it here."""

import dataclasses
from collections.abc import Sequence

from textcnn.inference.classifier import Classifier
from textcnn.inference.prediction import decided
from textcnn.labels.decision import Scores
from textcnn.traffic.features import text_features
from textcnn.traffic.record import STORED_CHARACTERS, Record


@dataclasses.dataclass(frozen=True)
class Logbook:
    classifier: Classifier
    keep_text: bool

    def records(
        self, texts: Sequence[str], scores: Scores, time: float, ids: Sequence[str | None] = ()
    ) -> list[Record]:
        """Features are computed from the text as it came; only then is it masked."""
        classifier = self.classifier
        version = self.classifier.version
        seen_ngrams = classifier.file.record.drift_reference.seen_ngrams
        features = text_features(classifier.sections, texts, scores, seen_ngrams)
        names = features.dtype.names or ()
        return [
            Record(
                time=round(time, 3),
                event=None,
                model=version,
                measured_by=classifier.file.base_version,
                label=answer.label,
                decision=answer.decision,
                features={name: round(value, 4) for name, value in zip(names, row, strict=True)},
                text=classifier.sections.text.mask(text, STORED_CHARACTERS)
                if self.keep_text
                else None,
                labels=answer.labels if len(answer.labels) > 1 else None,
                id=name,
            )
            for text, name, row, answer in zip(
                texts,
                ids or [None] * len(texts),
                features.tolist(),
                decided(classifier.engine, scores),
                strict=True,
            )
        ]
