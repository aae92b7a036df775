"""Turning answered texts into lines of the log. Both servers and the collector do it here."""

from collections.abc import Sequence

import numpy as np

from textcnn.base.json_rows import RowForm, slot
from textcnn.inference.answers import Answers
from textcnn.inference.classifier import Classifier
from textcnn.labels.decision import Scores
from textcnn.traffic.features import COUNTS, SHARES, Measured, meter_for
from textcnn.traffic.ids import Ids
from textcnn.traffic.record import STORED_CHARACTERS, Record, format_for, parsed_record


class Logbook:
    def __init__(self, classifier: Classifier, keep_text: bool) -> None:
        self._engine = classifier.engine
        self._text = classifier.sections.text
        self.meter = meter_for(classifier)
        self._keep_text = keep_text
        # With fields or older rules, the meter cannot tell which texts have nothing to mask.
        self._masks_all = self._text.fields or not self._text.rules.hides_all_known_shapes
        example = Record(
            time=slot("time"),
            event=None,
            model=classifier.version,
            measured_by=classifier.file.base_version,
            label=slot("label"),
            decision=slot("decision"),
            features=dict.fromkeys(COUNTS, slot("counts")) | dict.fromkeys(SHARES, slot("shares")),
            text=slot("text") if keep_text else None,
            labels=slot("labels", optional=True),
            id=slot("id", optional=True),
            spot_check=slot("spot_check", optional=True),
        )
        self._form = RowForm(example.line(slot("format")))

    def lines(
        self, texts: Sequence[str], answers: Answers, measured: Measured, time: float, ids: Ids
    ) -> memoryview:
        """Features are computed from the text as it came; only then is it masked."""
        nothing = [None] * len(texts)
        columns = {
            "counts": measured.counts,
            "shares": measured.shares.astype(np.float64).round(4),
            "format": list(map(format_for, ids)) if any(ids) else [format_for(None)] * len(texts),
            "time": [round(time, 3)] * len(texts),
            "label": answers.label,
            "decision": answers.decision,
            "text": self._masked(texts, measured.have_shapes) if self._keep_text else nothing,
            "labels": [x if len(x) > 1 else None for x in answers.labels]
            if answers.names.takes_several
            else nothing,
            "id": ids or nothing,
            "spot_check": answers.spot_check,
        }
        return self._form.filled(len(texts), columns)

    def records(
        self, texts: Sequence[str], scores: Scores, time: float, ids: Ids = ()
    ) -> list[Record]:
        """The same, for a caller that has more to fill in."""
        measured = self.meter.measure(texts, scores)
        lines = self.lines(texts, self._engine.decide(*scores), measured, time, ids)
        return list(map(parsed_record, bytes(lines).splitlines()))

    def _masked(self, texts: Sequence[str], have_shapes: list[int]) -> list[str]:
        return [
            self._text.mask(text, STORED_CHARACTERS)
            if has_shape or self._masks_all or len(text) > STORED_CHARACTERS
            else text
            for text, has_shape in zip(texts, have_shapes, strict=True)
        ]
