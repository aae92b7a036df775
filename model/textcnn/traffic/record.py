"""One line of the log. docs/monitoring.md describes the format."""

import json
from typing import NamedTuple

FORMAT_VERSION = 2
LABEL_FORMAT_VERSION = 2
STORED_CHARACTERS = 2_000
SEGMENT_SECONDS = 3_600  # for which a writer appends to one file


class Record(NamedTuple):
    time: float  # seconds since 1970
    event: str | None  # the CloudEvent's id, from the collector
    model: str | None  # the version that answered; None if its answer never reached the collector
    measured_by: str  # the base version of the model that gave `features`
    label: str | None
    decision: str | None
    features: dict[str, float]
    text: str | None  # masked, and cut to STORED_CHARACTERS
    labels: list[str] | None = None  # only if there are several
    id: str | None = None  # the caller's; `LogWriter` stores its hash
    spot_check: bool | None = None  # only if it is true

    def line(self, format_version: int | None = None) -> bytes:
        record = {"format": format_version or format_for(self.id), **self._asdict()}
        for optional in ("labels", "id", "spot_check"):
            if record[optional] is None:
                del record[optional]
        encoded = json.dumps(record, ensure_ascii=False, separators=(",", ":"))
        return encoded.encode("utf-8", "replace") + b"\n"


def format_for(name: str | None) -> int:
    """Only a line with an id needs the latest format, so other lines still say 1."""
    return FORMAT_VERSION if name else 1


def parsed_record(line: bytes) -> Record:
    """Of a line that this program wrote."""
    fields = json.loads(line)
    del fields["format"]
    return Record(**fields)
