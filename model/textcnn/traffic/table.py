"""A log and its labels as one DuckDB table, `traffic`, with a row for each served answer.

answer                     a number that is unique to it, and also a random order
segment, number            its file, and its place among that file's answers
time, version, decision, id, text and the features        as the log has them
spot_check                 whether the server chose it, at random, for a person to check
answered                   the labels that it gave
is_answered                false if only the request reached the collector
text_key                   shared by texts that the tokeniser cannot tell apart
truth                      its latest true label, or null
picked_for, labelled_by    why that label was asked for, and who gave it
is_sampled                 whether it has had a label that was not picked, such as a correction is
"""

import json
import math
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import duckdb
import numpy as np

from textcnn.base.arrays import AnyArray
from textcnn.errors import DataError
from textcnn.labels.space import LabelSpace
from textcnn.text.likeness import text_keys
from textcnn.text.tokenizer import default_tokenizer
from textcnn.traffic.folders import feedback_files
from textcnn.traffic.parquet_cache import JSON_LINES, THREADS, exactly, parquet_copies
from textcnn.traffic.record import FORMAT_VERSION, LABEL_FORMAT_VERSION

_TABLES = """
CREATE TABLE labels (day INT, label_order BIGINT, format INT, time DOUBLE, answer UBIGINT,
    truth TEXT[], picked_for TEXT, labelled_by TEXT, key TEXT, given DOUBLE, is_ambiguous BOOL,
    has_copies BOOL);
CREATE VIEW lines AS FROM read_parquet(getvariable('copies'), hive_partitioning = false);
CREATE VIEW answers AS SELECT hash(segment, number) AS answer, *,
    version IS NOT NULL AND decision IS NOT NULL AS is_answered FROM lines WHERE NOT is_torn;
CREATE VIEW latest_labels AS
    SELECT answer, truth, picked_for, labelled_by, given, label_order, has_copies,
        key IS NULL AS is_pinned, is_sampled
    FROM labels JOIN (
        SELECT max(label_order) AS label_order,
            bool_or(coalesce(picked_for, 'random') = 'random') AS is_sampled
        FROM labels WHERE answer IS NOT NULL GROUP BY answer
    ) USING (label_order);
CREATE VIEW traffic AS FROM answers LEFT JOIN latest_labels USING (answer);
-- The days of any time zone are made of whole quarters of an hour.
CREATE MACRO quarter_hour(time) AS 900 * floor(least(greatest(time, 0), 1e10) / 900)
"""
# Labels are in the order of their days, and then of their lines. $3 exceeds those read before.
_READ_LABELS = f"""
INSERT INTO labels
SELECT filename[-14:-7]::INT AS day, (day::BIGINT << 36) + $3 + row_number() OVER (), format,
    time, if(segment IS NULL, NULL, hash(segment, number)), labels,
    if(is_correction, 'correction', picked_for), labelled_by, key, given, NULL, NULL
FROM read_json($1, {JSON_LINES}, columns = {{
    format: INT, time: DOUBLE, segment: TEXT, number: BIGINT, labels: 'TEXT[]', picked_for: TEXT,
    labelled_by: TEXT, given: DOUBLE, key: TEXT, is_correction: BOOL}})
WHERE format > {LABEL_FORMAT_VERSION} OR time <= $2 AND labels IS NOT NULL
"""
# A label of format 1 has only the hash of an id or of a text. It goes to the last such answer
# before it, unless different texts have had that id. Its corrections go to the same answer.
_PLACE_FORMAT_1 = """
CREATE OR REPLACE TABLE labels AS
WITH keyed AS (
    SELECT label_order, key, answers.answer, answers.time, text_key, true AS is_id
    FROM labels JOIN answers ON key = id WHERE answers.time < labels.time + 0.001
    UNION ALL SELECT label_order, key, texts.answer, texts.time, 0, false FROM labels JOIN (
        SELECT answer, time, coalesce(masked_key, text_key) AS text_key
        FROM answers LEFT JOIN with_codes USING (answer)
    ) texts ON try_cast('0x' || key AS UBIGINT) = text_key WHERE texts.time < labels.time + 0.001),
placed AS (
    SELECT label_order, min(text_key) != max(text_key) AS has_several,
        count(*) FILTER (NOT is_id) > 1 AS is_repeated,
        first(arg_max(answer, (time, answer)))
            OVER (PARTITION BY key ORDER BY label_order) AS last_answer
    FROM keyed GROUP BY label_order, key)
SELECT labels.* REPLACE (coalesce(answer, if(has_several, NULL, last_answer)) AS answer,
    has_several AS is_ambiguous, is_repeated AS has_copies)
FROM labels LEFT JOIN placed USING (label_order)
"""


class TrafficTable:
    """For one thread at a time. Labels that came after `until` are left out."""

    def __init__(self, log: Path, until: float = math.inf) -> None:
        self.log = log
        self.folder = log.parent if log.is_file() else log
        self._until = until
        self._scratch = tempfile.TemporaryDirectory(prefix="textcnn-")
        self._label_sizes: dict[Path, int] = {}
        self._bytes_read = 0
        self._database = duckdb.connect(
            config={
                "threads": THREADS,
                "memory_limit": "200MB",  # Beyond that, it works in its temporary folder.
                "temp_directory": self._scratch.name,
                "autoinstall_known_extensions": False,
            }
        )
        self._database.execute("SET enable_progress_bar = false; SET parquet_metadata_cache = true")
        self._retrying(self._read_answers)
        self._database.execute(_TABLES)
        self._retrying(self._read_labels)
        self._check_format("lines", FORMAT_VERSION)

    def refresh(self) -> None:
        """Take in what has been written since."""
        self._retrying(self._read_answers)
        self._retrying(self._read_labels)

    def rows(self, query: str, *values: Any) -> list[tuple[Any, ...]]:
        return list(self._retrying(lambda: self._database.execute(query, values).fetchall()))

    def columns(self, query: str, *values: Any) -> dict[str, Any]:
        return dict(self._retrying(lambda: self._database.execute(query, values).fetchnumpy()))

    def put(self, name: str, /, **columns: AnyArray) -> None:
        """Give queries a table of these arrays."""
        self._database.register(name, columns)

    def cut(self, start_of: Callable[[float], float]) -> None:
        """Make the view `dated`: `traffic` with the `start` of each answer's day or week."""
        quarters = self.columns("SELECT DISTINCT quarter_hour(time) AS time FROM answers")["time"]
        self.put("periods", quarter=quarters, start=np.array(list(map(start_of, quarters)), float))
        self.rows(
            "CREATE OR REPLACE TEMP VIEW dated AS "
            "FROM traffic JOIN periods ON quarter = quarter_hour(time)"
        )

    def classes(self) -> dict[str, LabelSpace]:
        """Return each version's classes: as its server recorded them, or else those it answered."""
        recorded = {
            path.stem.removeprefix("classes-"): json.loads(path.read_bytes())
            for path in self.folder.glob("classes-*.json")
        }
        answered = self.rows(
            "SELECT version, list(DISTINCT name ORDER BY name) FROM (SELECT version, "
            "unnest(answered) AS name FROM answers WHERE version NOT IN $1) GROUP BY version",
            ["", *recorded],
        )
        return {version: LabelSpace(tuple(names)) for version, names in answered} | {
            version: LabelSpace(tuple(own["names"]), out_of_scope=own["out_of_scope"])
            for version, own in recorded.items()
        }

    def notes(self) -> list[str]:
        ((torn, ambiguous, with_copies),) = self.rows(
            "SELECT count(*), (SELECT count(*) FROM labels WHERE is_ambiguous), (SELECT count(*) "
            "FROM latest_labels WHERE has_copies) FROM lines WHERE is_torn"
        )
        faults = {
            f"{torn} line(s) of {self.log} were cut short and are left out.": torn,
            f"{ambiguous:,} label(s) that version 0.3 stored are left out, since their ids fit "
            "several texts. Load them again, with a column of texts.": ambiguous,
            f"{with_copies:,} label(s) that version 0.3 stored are of repeated texts, and count "
            "only once. Load their files again, so that every row counts.": with_copies,
        }
        return [note for note, count in faults.items() if count]

    def _retrying(self, read: Callable[[], Any]) -> Any:
        try:
            return read()
        except duckdb.IOException:  # A file has expired since it was listed.
            try:
                self._read_answers()
                return read()
            except duckdb.IOException as error:
                raise DataError(f"Cannot read {self.log}. {error}") from None

    def _read_answers(self) -> None:
        copies = parquet_copies(self._database, self.log, Path(self._scratch.name))
        self._database.execute("SET VARIABLE copies = $1", [exactly(copies)])

    def _read_labels(self) -> None:
        """Read only what has been appended, since a server does this for each request."""
        sizes = {path: path.stat().st_size for path in feedback_files(self.folder)}
        before = self._label_sizes
        if not (grown := [path for path in sizes if sizes[path] != before.get(path)]):
            return
        for path in before.keys() & grown:
            with path.open("rb") as file:
                file.seek(before[path])
                appended = file.read()
            sizes[path] = before[path] + appended.rfind(b"\n") + 1
            grown[grown.index(path)] = tail = Path(self._scratch.name, path.name)
            tail.write_bytes(appended)
        days = [int(path.stem[-8:]) for path in sizes]
        self._database.execute("DELETE FROM labels WHERE day NOT IN $1", [days])
        self._database.execute(_READ_LABELS, [exactly(grown), self._until, self._bytes_read])
        self._bytes_read += sum(path.stat().st_size for path in grown)
        self._check_format("labels", LABEL_FORMAT_VERSION)
        if not before and self.rows("FROM labels WHERE key IS NOT NULL LIMIT 1"):
            coded = self.columns(
                r"SELECT answer, text FROM answers WHERE regexp_matches(text, '\d{7}')"
            )
            keys = text_keys(list(coded["text"]), default_tokenizer())  # It masks error codes.
            self.put("with_codes", answer=coded["answer"], masked_key=keys)
            self._database.execute(_PLACE_FORMAT_1)
        self._label_sizes = sizes

    def _check_format(self, table: str, latest: int) -> None:
        if self.rows(f"SELECT 1 FROM {table} WHERE format > $1 LIMIT 1", latest):
            raise DataError(f"{self.log} has {table} in a newer format. Upgrade textcnn.")
