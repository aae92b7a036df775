"""What a step tells a local run: that it started, something worth a note, or why it failed."""

import dataclasses
import json
import os
import signal
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Literal

from textcnn.base.progress import Event, Note
from textcnn.errors import TextCNNError
from textcnn_serving.s3 import adopt_prefixed_variables

EVENTS_VARIABLE = "TEXTCNN_EVENTS"  # the file to append to. On a cluster it is not set.


@dataclass(frozen=True)
class StepEvent:
    kind: Literal["started", "note", "failed"]
    text: str  # the step's name, the note, or the error's message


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
        print(line)
        _send(StepEvent("note", line))


def tell_of(event: Event) -> None:
    """The progress callback of a step."""
    if isinstance(event, Note):
        note([event.text])


def read_events(file: IO[bytes]) -> Iterator[StepEvent]:
    """The events that were added to an open file since it was last read."""
    return (StepEvent(**json.loads(line)) for line in file.readlines())


def _send(event: StepEvent) -> None:
    if path := os.environ.get(EVENTS_VARIABLE):
        with Path(path).open("ab", buffering=0) as file:  # One write, so no line is ever cut.
            file.write(json.dumps(dataclasses.asdict(event)).encode() + b"\n")
