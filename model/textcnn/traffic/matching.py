"""Finding the one served answer that each true label belongs to."""

import re
import time
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from textcnn.base.arrays import Array2d
from textcnn.text.codes import exact_tokenizer
from textcnn.text.likeness import text_keys
from textcnn.text.tokenizer import default_tokenizer
from textcnn.traffic.ids import IdHasher
from textcnn.traffic.parquet_cache import outline_keys
from textcnn.traffic.record import STORED_CHARACTERS
from textcnn.traffic.table import TrafficTable

_TIME_OF_DAY = re.compile(r"\d[:：]\d\d[:：]\d\d")
_CLOCK_SKEW = 60  # seconds by which a server may be ahead of this machine
# A text has the first of its `keys` that the log knows. That is only asked if they differ.
_GIVEN = """
CREATE OR REPLACE TEMP TABLE given AS
WITH known AS (SELECT row, arg_min(key, choice) AS key
    FROM keys WHERE key IN (SELECT text_key FROM answers WHERE $1) GROUP BY row)
SELECT row, nullif(id::TEXT, '') AS id, is_id_cut, given_at, label::TEXT AS label,
    if(has_text, coalesce(known.key, stated.key), NULL) AS text_key
FROM stated LEFT JOIN known USING (row)
"""
# A ticket is an id with a text. It may have been answered twice, and its id may be used again.
_TICKETS = """
CREATE OR REPLACE TEMP TABLE tickets AS
WITH logged AS (
    SELECT id, text_key, min(time) AS since,
        row_number() OVER by_time = 1 AS is_first, lead(min(time)) OVER by_time AS until
    FROM answers SEMI JOIN given USING (id) GROUP BY id, text_key
    WINDOW by_time AS (PARTITION BY id ORDER BY min(time), text_key))
SELECT row, given.id, given_at, coalesce(agreeing.text_key, earliest.text_key) AS text_key, CASE
    WHEN coalesce(agreeing.since, earliest.since) > given_at THEN 'too_early'
    WHEN agreeing.id IS NOT NULL THEN 'matched'
    WHEN given.text_key IS NOT NULL THEN 'other_text'
    WHEN is_id_cut OR earliest.until <= given_at THEN 'ambiguous'
    ELSE 'matched' END AS outcome
FROM given JOIN (FROM logged WHERE is_first) earliest USING (id)
LEFT JOIN logged agreeing ON agreeing.id = given.id AND agreeing.text_key = given.text_key
"""
# A ticket's label goes to its last answer, and replaces any that its earlier answers have.
_BY_ID = """
SELECT unnest(rows), segment, number, truth, is_sampled, is_pinned, given FROM (
    SELECT rows, segment, number, truth, is_sampled, is_pinned, traffic.given FROM traffic JOIN (
        SELECT id, text_key, list(row) AS rows, max(given_at) AS given_at
        FROM tickets WHERE outcome = 'matched' GROUP BY ALL
    ) USING (id, text_key) WHERE time <= given_at
    QUALIFY truth IS NOT NULL OR 1 = row_number()
        OVER (PARTITION BY id, text_key ORDER BY time DESC, segment DESC, number DESC))
"""
# Ten rows with one text label ten of its copies: the last ten in `order`, of those served by then.
# If there are too few, the first rows share one. A row with an id needs a copy without one.
_BY_TEXT = """
WITH rest AS (
    SELECT row, text_key, id IS NOT NULL AS has_id, given_at, label,
        row_number() OVER (PARTITION BY text_key, has_id ORDER BY given_at, row) AS turn
    FROM given ANTI JOIN tickets USING (row) WHERE text_key IS NOT NULL),
copies AS (
    SELECT answer, time, text_key, has_id, array_to_string(truth, ',') != label AS is_contradicted
    FROM traffic JOIN (
        SELECT text_key, has_id, arg_max(label, row) AS label, max(given_at) AS given_at
        FROM rest GROUP BY ALL
    ) USING (text_key) WHERE has_text AND time <= given_at AND (id IS NULL OR NOT has_id)),
period AS (
    SELECT min(time) AS first_time, max(time) AS last_time
    FROM (SELECT min(time) AS time FROM copies GROUP BY text_key HAVING count(*) = 1)),
overlap AS (
    SELECT 2 * count(*) FILTER (text_key IN (SELECT text_key FROM rest)) >= least(
        count(*), (SELECT count(DISTINCT text_key) FROM rest)) AS is_repeat
    FROM (SELECT DISTINCT text_key FROM traffic, period
        WHERE truth IS NOT NULL AND coalesce(time BETWEEN first_time AND last_time, true))),
ranked AS (
    SELECT answer, time, text_key, has_id,
        row_number() OVER (PARTITION BY text_key, has_id ORDER BY {order}, answer) AS rank
    FROM copies, period, overlap),
placed AS (
    SELECT row, text_key, has_id, greatest(1, turn + min(reach - turn)
        OVER (PARTITION BY text_key, has_id ORDER BY turn DESC)) AS rank
    FROM rest ASOF JOIN (
        SELECT text_key, has_id, {served_at} AS given_at, max(rank) AS reach
        FROM ranked GROUP BY text_key, has_id, given_at
    ) USING (text_key, has_id, given_at))
SELECT row, segment, number, truth, is_sampled, is_pinned, traffic.given
FROM traffic JOIN (FROM placed JOIN ranked USING (text_key, has_id, rank)) USING (answer)
"""
_DATED = _BY_TEXT.format(order="time", served_at="time")
# A file's unique texts show which days it is about. If it shares most of its texts with the labels
# of those days, it repeats or corrects them. Otherwise it is another sample.
_IN_A_FILE = _BY_TEXT.format(
    order="time BETWEEN first_time AND last_time, (is_contradicted IS NOT NULL) = is_repeat",
    served_at="0.0",
)
# A request corrects a copy's label, or else brings one for a copy that has none.
_IN_A_REQUEST = _BY_TEXT.format(
    order="coalesce(2 * is_contradicted::INT, 1), time", served_at="0.0"
)


class TrueLabel(NamedTuple):
    """A true label, as a caller gives it."""

    labels: tuple[str, ...]  # empty if no class fits
    id: str | None = None
    text: str | None = None
    picked_for: str | None = None  # With any reason but "random", it teaches and cannot measure.
    labelled_by: str | None = None
    time: float | None = None  # by which it had been given
    is_id_cut: bool = False  # Then its id fits other tickets too, and only its text can confirm it.


def match(
    table: TrafficTable, given: Sequence[TrueLabel], *, is_request: bool
) -> tuple[list[str], list[tuple[Any, ...]]]:
    """Return each label's outcome, and for each match the label's place and the answer's columns.

    An outcome is matched, ambiguous, other_text, too_early or unknown.
    """
    hash_id = IdHasher(table.folder) if any(label.id for label in given) else str
    texts = [(label.text or "").strip() for label in given]
    keys = _keys(table, texts)
    now = time.time() + _CLOCK_SKEW
    table.put(
        "stated",
        row=np.arange(len(given)),
        id=np.array([hash_id(label.id) if label.id else "" for label in given], object),
        is_id_cut=np.array([label.is_id_cut for label in given], bool),
        given_at=np.array([min(label.time or now, now) for label in given], float),
        label=np.array([",".join(label.labels) * is_request for label in given], object),
        has_text=np.array(list(map(bool, texts)), bool),
        key=keys[0],
    )
    choice, row = np.indices(keys.shape).reshape(2, -1)
    table.put("keys", row=row, choice=choice, key=keys.ravel())
    table.rows(_GIVEN, bool((keys != keys[0]).any()))
    table.rows(_TICKETS)
    outcomes = dict(table.rows("SELECT row, outcome FROM tickets"))
    matches = table.rows(_BY_ID) if outcomes else []
    if any(text and row not in outcomes for row, text in enumerate(texts)):
        is_dated = any(label.time for label in given)
        matches += table.rows(_DATED if is_dated else _IN_A_REQUEST if is_request else _IN_A_FILE)
    outcomes |= {row: "matched" for row, *_ in matches}
    matches.sort(key=lambda found: found[0])
    return [outcomes.get(row, "unknown") for row in range(len(given))], matches


def _keys(table: TrafficTable, texts: list[str]) -> Array2d[np.uint64]:
    """Return (choices, texts): an error code may have been masked, and a text may not be kept."""
    tokenizers = [exact_tokenizer(), default_tokenizer()]
    if any(
        map(_TIME_OF_DAY.search, texts)
    ):  # An older model takes the end of a time for a phone number.
        tokenizers += [own.with_rules(replace(own.rules, version=3)) for own in tokenizers]
    mask = tokenizers[1].mask
    stored = [mask(x, STORED_CHARACTERS) if len(x) > STORED_CHARACTERS else x for x in texts]
    keys = [text_keys(stored, tokenizer) for tokenizer in tokenizers]
    if any(texts) and table.rows("SELECT 1 FROM answers WHERE NOT has_text LIMIT 1"):
        keys += [text_keys(texts, tokenizer, outline_keys) for tokenizer in tokenizers]
    return np.array(keys)
