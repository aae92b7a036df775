"""Storing true labels beside the log, each under the answer that it belongs to."""

import json
import os
import time
from collections import Counter
from collections.abc import Sequence
from itertools import filterfalse
from typing import NamedTuple

from textcnn.data.origins import RANDOM
from textcnn.errors import DataError
from textcnn.labels.names import means_no_label
from textcnn.traffic.matching import TrueLabel, match
from textcnn.traffic.record import LABEL_FORMAT_VERSION
from textcnn.traffic.table import TrafficTable

_SAMPLED = (None, RANDOM)


class FeedbackMatches(NamedTuple):
    outcomes: list[str]  # for each label, as `match` gives them
    changed: int  # how many answers have a new label

    def counts(self) -> dict[str, int]:
        counts = Counter(x if x in ("matched", "ambiguous") else "unmatched" for x in self.outcomes)
        keys = "matched", "unmatched", "ambiguous"
        return {key: counts[key] for key in keys} | {"changed": self.changed}


def add_labels(
    table: TrafficTable, given: Sequence[TrueLabel], *, is_request: bool = False
) -> FeedbackMatches:
    """Store the labels that are new to their answers. Of two for one answer, the later wins."""
    given = [
        label._replace(labels=tuple(filterfalse(means_no_label, label.labels))) for label in given
    ]
    outcomes, matches = match(table, given, is_request=is_request)
    sampled = {found[1:3] for found in matches if given[found[0]].picked_for in _SAMPLED}
    latest = {found[1:3]: found for found in matches}
    lines = []
    changed = 0
    now = time.time()
    for row, segment, number, truth, was_sampled, is_pinned, was_given in sorted(latest.values()):
        label = given[row]
        if label.time and was_given and label.time < was_given:
            continue
        is_sampled = (segment, number) in sampled
        is_new = truth is None or set(truth) != set(label.labels) or is_sampled > was_sampled
        changed += is_new
        if is_new or not is_pinned:
            line = {"format": LABEL_FORMAT_VERSION, "time": now, "segment": segment}
            line |= {"number": number, "labels": label.labels, "labelled_by": label.labelled_by}
            line["given"] = label.time
            is_picked = label.picked_for not in _SAMPLED
            line["picked_for"] = None if is_sampled and is_picked else label.picked_for
            lines.append(json.dumps(line, ensure_ascii=False))
    if lines:
        # One write. It starts on a new line, in case the one before it was cut short.
        content = "\n".join(["", *lines, ""]).encode("utf-8", "replace")
        path = table.folder / time.strftime("feedback-%Y%m%d.jsonl", time.gmtime(now))
        file = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o640)
        try:
            if os.write(file, content) < len(content):
                raise DataError(
                    f"The disk of {path} is full. Make room, and send the labels again."
                )
        finally:
            os.close(file)
    return FeedbackMatches(outcomes, changed)
