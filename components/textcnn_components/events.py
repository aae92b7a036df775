"""What a step tells whoever waits for the run: its start, a note, a result, or why it failed.

On this machine the events go to a file. On a cluster the only way out of a pod is its log, so there
each is a line of JSON after a mark.
"""

import dataclasses
import json
import os
import signal
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Literal

from textcnn.base.progress import Event, Note
from textcnn.errors import TextCNNError
from textcnn_serving.s3 import adopt_prefixed_variables

EVENTS_VARIABLE = "TEXTCNN_EVENTS"  # the file to append to. On a cluster it is not set.
_MARK = "textcnn-event "


@dataclass(frozen=True)
class StepEvent:
    # A step that a cluster has reached may be taken from the cache, and never start.
    kind: Literal["reached", "started", "note", "result", "failed"]
    text: str  # the step's name, the note, the result as JSON, or the error's message


@contextmanager
def step(name: str) -> Iterator[None]:
    """Wrap the body of a component."""
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))  # so that partial outputs are removed
    adopt_prefixed_variables()
    _send(StepEvent("started", name))
    try:
        yield
    except TextCNNError as error:
        _send(StepEvent("failed", str(error)))
        raise


def note(lines: Iterable[str]) -> None:
    for line in lines:
        _send(StepEvent("note", line))


def result(**values: object) -> None:
    """For the run's summary. A cached step does not run, so only uncached ones give results."""
    _send(StepEvent("result", json.dumps(values, ensure_ascii=False)))


def tell_of(event: Event) -> None:
    """The progress callback of a step."""
    if isinstance(event, Note):
        note([event.text])


def read_events(file: IO[bytes]) -> Iterator[StepEvent]:
    """The events that were added to an open file since it was last read."""
    return (StepEvent(**json.loads(line)) for line in file.readlines())


def events_in_log(log: str) -> Iterator[StepEvent]:
    for line in log.split("\n"):
        if line.startswith(_MARK):
            with suppress(ValueError, TypeError):  # The pod is still writing it.
                yield StepEvent(**json.loads(line.removeprefix(_MARK)))


def _send(event: StepEvent) -> None:
    print(_MARK + json.dumps(dataclasses.asdict(event), ensure_ascii=False), flush=True)
    if path := os.environ.get(EVENTS_VARIABLE):
        with Path(path).open("ab", buffering=0) as file:  # One write, so no line is ever cut.
            file.write(json.dumps(dataclasses.asdict(event)).encode() + b"\n")
