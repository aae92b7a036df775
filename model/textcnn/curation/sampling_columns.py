"""The columns in which `merge` records how each row was sampled."""

from collections.abc import Sequence
from typing import Any

from textcnn.curation.workbook import Answer
from textcnn.data.origins import PICKED_FOR, SAMPLING_WEIGHT, TIMES_SAMPLED, OriginColumns


class SamplingColumns:
    def __init__(self, present: OriginColumns, answers: Sequence[Answer], first_free: int) -> None:
        """Columns that `answers` need, and that the table lacks, are added from `first_free` on."""
        drawn = [answer for answer in answers if answer.is_random]
        columns = (
            (PICKED_FOR, present.picked_for, any(answer.why for answer in answers)),
            (SAMPLING_WEIGHT, present.weight, any(answer.weight != 1 for answer in drawn)),
            (TIMES_SAMPLED, present.copies, any(answer.copies != 1 for answer in drawn)),
        )
        self.added = [name for name, place, is_needed in columns if is_needed and place is None]
        self._places = {name: place for name, place, _ in columns if place is not None}
        self._places |= {name: at for at, name in enumerate(self.added, first_free)}

    def cells(self, answer: Answer) -> dict[int, Any]:
        values: dict[str, Any] = {PICKED_FOR: answer.why} if answer.why else {}
        if answer.is_random:
            values[SAMPLING_WEIGHT] = float(f"{answer.weight:.3g}")
            values[TIMES_SAMPLED] = round(answer.copies)
        return {self._places[name]: cell for name, cell in values.items() if name in self._places}
