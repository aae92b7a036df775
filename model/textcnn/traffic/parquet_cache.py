"""Parquet copies of a log's files, which DuckDB reads ten times as fast as JSON Lines.

A copy is named after the names, sizes and times of its files, so it is never out of date.
"""

import glob
import hashlib
import os
import time
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
from duckdb import DuckDBPyConnection, IOException

from textcnn.base.arrays import Hashes1d
from textcnn.base.files import atomic_path
from textcnn.base.threads import mapped
from textcnn.errors import TextCNNError
from textcnn.text.codes import exact_tokenizer
from textcnn.text.likeness import text_keys
from textcnn.text.scanner import Scan
from textcnn.traffic.features import COUNTS, SHARES
from textcnn.traffic.folders import cache_prefix, segments
from textcnn.traffic.record import SEGMENT_SECONDS

THREADS = 2  # Each takes about 100 MB.
_LARGEST_GROUP = 16_000_000  # bytes of JSON
_QUIET_SECONDS = 5
_SMALLEST_KEPT = 4_000_000  # A smaller log is copied anew by each command.
# A line that a kill or a full disk cut short becomes a row of nulls.
JSON_LINES = """format = 'newline_delimited', ignore_errors = true, filename = true,
    hive_partitioning = false, maximum_object_size = 1_000_000"""
_FEATURES = ", ".join([*(f"{name} INT" for name in COUNTS), *(f"{name} FLOAT" for name in SHARES)])
_READ = f"""
CREATE TEMP TABLE lines AS
SELECT parse_filename(filename) AS segment, format, time, event IS NOT NULL AS is_collected,
    model AS version, measured_by, decision, id, text, features.*,
    coalesce(spot_check, false) AS spot_check,
    coalesce(labels, if(label IS NULL, [], [label])) AS answered,
    format IS NULL OR time IS NULL OR measured_by IS NULL AS is_torn
FROM read_json($1, {JSON_LINES}, columns = {{
    format: INT, time: DOUBLE, event: TEXT, model: TEXT, measured_by: TEXT, label: TEXT,
    labels: 'TEXT[]', decision: TEXT, id: TEXT, text: TEXT, spot_check: BOOL,
    features: 'STRUCT({_FEATURES})'}})
"""
# Where the log keeps no texts, their measurements tell most of them apart.
_WRITE = """
COPY (SELECT lines.*, number, text IS NOT NULL AS has_text, if(has_text, key, coalesce(
    (least(tokens, 255)::UBIGINT << 32) + (opening::UBIGINT << 16) + closing::UBIGINT, 0))
    AS text_key FROM lines POSITIONAL JOIN added)
TO $1 (FORMAT parquet, COMPRESSION zstd, COMPRESSION_LEVEL 1, USE_TMP_FILE false)
"""


def outline_keys(scan: Scan) -> Hashes1d:
    """Return the keys that these texts have in a log without texts. See `edge_hash` in the core."""
    sizes = np.diff(scan.offsets)
    keys = np.minimum(sizes, 255).astype(np.uint64) << np.uint64(32)
    for shift, edges in ((16, scan.offsets[:-1][sizes > 2]), (0, scan.offsets[1:][sizes > 2] - 2)):
        keys[sizes > 2] += ((scan.hashes[edges] + 3 * scan.hashes[edges + 1]) % 65535 + 1) << shift
    return keys


def exactly(paths: Sequence[Path]) -> list[str]:
    """Return the paths for DuckDB, which takes each for a pattern."""
    return [glob.escape(str(path.absolute())) for path in paths]


def parquet_copies(database: DuckDBPyConnection, log: Path, scratch: Path) -> list[Path]:
    """Bring the copies up to date. They are kept in the log's folder, if that can be written."""
    sizes = {}
    for path in segments(log):
        with suppress(FileNotFoundError):  # It has just expired.
            sizes[path] = path.stat()
    is_kept = log.is_dir() and sum(status.st_size for status in sizes.values()) >= _SMALLEST_KEPT

    def copy_of(files: list[Path]) -> Path:
        states = [(file.name, sizes[file].st_size, sizes[file].st_mtime_ns) for file in files]
        digest = hashlib.sha256(repr([_READ, _WRITE, states]).encode()).hexdigest()[:16]
        name = f"{cache_prefix(files[0])}{digest}.parquet"
        # Readers would delete each other's copies of a file that is being written.
        is_quiet = time.time() - max(sizes[file].st_mtime for file in files) > _QUIET_SECONDS
        if is_kept and is_quiet and not (scratch / name).exists():
            with suppress(
                OSError, TextCNNError, IOException
            ):  # The folder is read-only, or its disk is full.
                return _converted(database, files, log / name)
        return _converted(database, files, scratch / name)

    copies = list(mapped(copy_of, _grouped(sizes), THREADS))
    for stale in {*log.glob("cache-*.parquet"), *scratch.glob("cache-*")} - set(copies):
        with suppress(OSError):
            stale.unlink()
    return copies or [_converted(database, [Path(os.devnull)], scratch / "empty.parquet")]


def _grouped(sizes: dict[Path, os.stat_result]) -> list[list[Path]]:
    """Group the files by day, with those that may still grow apart."""
    growing = time.strftime("traffic-%Y%m%dT%H%M%S", time.gmtime(time.time() - SEGMENT_SECONDS))
    groups = defaultdict[tuple[str, bool, int], list[Path]](list)
    so_far = defaultdict[tuple[str, bool], int](int)
    for path, status in sizes.items():
        kind = cache_prefix(path), path.name >= growing
        groups[*kind, so_far[kind] // _LARGEST_GROUP].append(path)
        so_far[kind] += status.st_size
    return list(groups.values())


def _converted(database: DuckDBPyConnection, files: list[Path], copy: Path) -> Path:
    """Write the copy unless it exists. Each answer gets its number, and its text's key."""
    if copy.exists():
        return copy
    with atomic_path(copy) as temporary, database.cursor() as cursor:
        temporary.chmod(0o640)
        cursor.execute(_READ, [exactly(files)])
        is_whole, is_first = (
            cursor.sql(
                "SELECT NOT is_torn, segment IS DISTINCT FROM lag(segment) OVER () FROM lines"
            )
            .fetchnumpy()
            .values()
        )
        count = np.cumsum(is_whole)
        number = count - np.maximum.accumulate(np.where(is_first, count - is_whole, 0))
        cursor.execute("SELECT coalesce(text, '') FROM lines")
        keys = [text_keys([], exact_tokenizer())]
        while rows := cursor.fetchmany(10_000):
            keys.append(text_keys([text for (text,) in rows], exact_tokenizer()))
        cursor.register("added", {"number": number, "key": np.concatenate(keys)})
        cursor.execute(_WRITE, [str(temporary)])
    return copy
