"""A model that is open in the C core, and the calls into it. See core/include/textcnn.h."""

import ctypes
from collections.abc import Iterable, Iterator
from struct import Struct
from typing import Any, NamedTuple

import numpy as np

from textcnn.base.arrays import Floats2d, Ints2d
from textcnn.base.native import call, check, core, end_to_end, pointer, utf32
from textcnn.labels.decision import Scores
from textcnn.text.text_lists import as_text_list, chunks

_SPAN = Struct("=diii4x")
_LENGTH = Struct("=i").pack
_probabilities = core.textcnn_probabilities
REASON, RULE_NUMBER, SURE_PARENT, LABEL_COUNT, TOKEN_COUNT, UNKNOWN_COUNT = range(6)


class Answers(NamedTuple):
    """The outputs of `textcnn_predict`, with a row for each text."""

    decisions: Ints2d  # the columns from REASON to UNKNOWN_COUNT
    labels: Ints2d  # class numbers, the most probable first, and then -1
    probabilities: Floats2d  # of the classes, and then of the parents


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
        self._one_row = (1, len(self.labels))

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
        answers = self._empty_answers(len(texts))
        for part, (codes, *sizes) in _encoded(texts):
            call(core.textcnn_predict, self.model, codes, 4, *sizes, *(x[part] for x in answers))
        return answers

    def decide(self, probabilities: Floats2d, signals: Floats2d) -> Answers:
        count = len(probabilities)
        if (probabilities.shape, signals.shape) != ((count, len(self.labels)), (count, 4)):
            raise ValueError("These scores are not this model's.")
        answers = self._empty_answers(count)
        given = (np.ascontiguousarray(x, np.float64) for x in (probabilities, signals))
        call(core.tools_decide, self.model, *given, count, *answers)
        return answers

    def _empty_answers(self, count: int) -> Answers:
        classes = len(self.labels)
        return Answers(
            np.empty((count, 6), np.int32),
            np.empty((count, classes), np.int32),
            np.empty((count, classes + len(self.parents))),
        )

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
    try:
        for part in chunks(texts):
            yield part, end_to_end(texts[part])
    except TypeError:
        for position, text in enumerate(texts):
            if not isinstance(text, str):
                remedy = ' For blank cells, pass column.fillna("").' * isinstance(text, float)
                kind = type(text).__name__
                raise TypeError(f"Text {position} is {kind}, not str.{remedy}") from None
        raise
