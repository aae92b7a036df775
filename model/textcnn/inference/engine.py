"""A model that is open in the C core, and the calls into it. See core/include/textcnn.h."""

import ctypes
from collections.abc import Iterable, Iterator
from struct import Struct
from typing import Any

import numpy as np

from textcnn.base.arrays import Floats2d
from textcnn.base.native import call, check, core, end_to_end, pointer, utf32
from textcnn.inference.answers import AnswerNames, Answers
from textcnn.labels.decision import Scores
from textcnn.text.text_lists import as_text_list, chunks, with_nulls_empty

_SPAN = Struct("=diii4x")
_REMARK = Struct("=ddiii4x")
_REMARK_KINDS = (None, "in_doubt", "closest", "own_threshold")
_LENGTH = Struct("=i").pack
_probabilities = core.textcnn_probabilities
_answer = core.tools_answer


class Engine:
    """Raises ValueError, with the cause, if the core refuses the file."""

    def __init__(self, content: bytes) -> None:
        error = ctypes.c_char_p()
        size = ctypes.c_int64(len(content))
        self._close = core.textcnn_close
        self.model = ctypes.c_void_p(core.tools_load(content, *map(ctypes.byref, (size, error))))
        self.probe_fault = error.value.decode() if error.value else None
        if not self.model:
            raise ValueError(self.probe_fault)
        self.labels, self.parents, self.fields, self.rules, self.reasons, about = (
            tuple(self._names(number)) for number in range(6)
        )
        self.version, self.task = about
        self.names = AnswerNames(
            self.labels, self.parents, self.rules, self.reasons, self.task != "single"
        )
        self._one_row = (1, len(self.labels))
        self._one_answer = (1, self.names.row_width)

    def __del__(self) -> None:
        self._close(self.model)

    def _names(self, list_number: int) -> Iterator[str]:
        length = ctypes.c_int32()
        for at in range(core.textcnn_count(self.model, list_number)):
            address = core.textcnn_name(self.model, list_number, at, ctypes.byref(length))
            yield ctypes.string_at(address, 4 * length.value).decode("utf-32-le", "replace")

    def probabilities(self, texts: list[str]) -> Floats2d:
        if len(texts) == 1 and type(text := texts[0]) is str:  # Each step here is measurable.
            result = np.empty(self._one_row)
            codes = text.encode("utf-32", "surrogatepass")[4:]
            if status := _probabilities(
                self.model, codes, 4, _LENGTH(len(text)), 1, pointer(result)
            ):
                check(status)
            return result
        texts = texts[:]  # If another thread added to it, the core would write past `result`.
        result = np.empty((len(texts), len(self.labels)))
        for part, (codes, *sizes) in _encoded(texts):
            call(_probabilities, self.model, codes, 4, *sizes, result[part])
        return result

    def scores(self, texts: Iterable[str]) -> Scores:
        return self._computed(as_text_list(texts), linked=True)

    def logits(self, texts: Iterable[str]) -> Floats2d:
        return self.unlinked(texts)[0]

    def unlinked(self, texts: Iterable[str]) -> Scores:
        """With logits in place of the probabilities, and no familiarity yet."""
        return self._computed(as_text_list(texts), linked=False)

    def linked(self, logits: Floats2d, signals: Floats2d) -> Scores:
        if (logits.shape, signals.shape) != ((len(logits), len(self.labels)), (len(logits), 4)):
            raise ValueError("These logits are not this model's.")
        scores = Scores(np.array(logits, np.float64), np.array(signals, np.float64))
        call(core.tools_link, self.model, *scores, len(logits))
        return scores

    def _computed(self, texts: list[str], *, linked: bool) -> Scores:
        values = np.empty((len(texts), len(self.labels)))
        signals = np.empty((len(texts), 4))
        for part, encoded in _encoded(texts):
            call(core.tools_logits, self.model, *encoded, values[part], signals[part], int(linked))
        return Scores(values, signals)

    def predict(self, texts: list[str]) -> Answers:
        if len(texts) == 1 and type(text := texts[0]) is str:  # as in `probabilities`
            rows = np.empty(self._one_answer)
            codes = text.encode("utf-32", "surrogatepass")[4:]
            if status := _answer(self.model, codes, _LENGTH(len(text)), 1, pointer(rows)):
                check(status)
            return Answers(self.names, rows)
        texts = texts[:]
        rows = np.empty((len(texts), self.names.row_width))
        for part, encoded in _encoded(texts):
            call(_answer, self.model, *encoded, rows[part])
        return Answers(self.names, rows)

    def decide(self, probabilities: Floats2d, signals: Floats2d) -> Answers:
        count = len(probabilities)
        if (probabilities.shape, signals.shape) != ((count, len(self.labels)), (count, 4)):
            raise ValueError("These scores are not this model's.")
        rows = np.empty((count, self.names.row_width))
        given = (np.ascontiguousarray(x, np.float64) for x in (probabilities, signals))
        call(core.tools_answer_scores, self.model, *given, count, rows)
        return Answers(self.names, rows)

    def remark(self, text: str) -> dict[str, str | float | None] | None:
        """Say how the thresholds shaped the text's answer, if they did."""
        found = bytearray(_REMARK.size)
        check(core.textcnn_remark_on(self.model, utf32(text), 4, len(text), pointer(found)))
        probability, threshold, kind, label, other = _REMARK.unpack(found)
        if not (name := _REMARK_KINDS[kind]):
            return None
        return {
            "kind": name,
            "label": self.labels[label],
            "probability": probability,
            "threshold": None if name == "in_doubt" else threshold,
            "other": self.labels[other] if other >= 0 else None,
        }

    def explain(
        self, text: str, label: int, *, gradcam: bool
    ) -> tuple[list[float], Iterator[tuple[Any, ...]]]:
        """The probability, logit and baseline, and each span's score, field, start and end."""
        figures = np.empty(3)
        spans = bytearray(_SPAN.size * len(text))
        asked = utf32(text), 4, len(text), label, int(gradcam)
        count = check(core.textcnn_explain(self.model, *asked, pointer(figures), pointer(spans)))
        return figures.tolist(), _SPAN.iter_unpack(spans[: _SPAN.size * count])


def _encoded(texts: list[str]) -> Iterator[tuple[slice, tuple[Any, ...]]]:
    """Looking for nulls takes time, so it waits until one is in the way, and then starts again."""
    try:
        for part in chunks(texts):
            yield part, end_to_end(texts[part])
    except TypeError:
        texts = with_nulls_empty(texts)
        for part in chunks(texts):
            yield part, end_to_end(texts[part])
