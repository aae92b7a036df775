"""The vectors that an encoder has given, kept in the user's cache so that each is computed once."""

import hashlib
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress

import numpy as np

from textcnn.base.arrays import AnyArray
from textcnn.base.files import cache_folder

_MOST_VECTORS = 500_000  # of one encoder. The oldest go first.


class VectorCache:
    """It holds hashes, and no texts. If it cannot be read or written, it is as if empty."""

    def __init__(self, encoder: str) -> None:
        """`encoder` must change whenever the vectors would."""
        self._path = cache_folder() / "embeddings" / f"{_key(encoder).hex()}.sqlite"

    def found(self, texts: Sequence[str]) -> dict[str, AnyArray]:
        vectors = {}
        with suppress(OSError, sqlite3.Error), self._opened() as database:
            for text in texts:
                query = database.execute("SELECT vector FROM vectors WHERE key = ?", [_key(text)])
                if row := query.fetchone():
                    vectors[text] = np.frombuffer(row[0], np.float16)
        return vectors

    def add(self, vectors: dict[str, AnyArray]) -> None:
        rows = [(_key(text), vector.tobytes()) for text, vector in vectors.items()]
        with suppress(OSError, sqlite3.Error), self._opened() as database:
            database.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?)", rows)
            database.execute(
                "DELETE FROM vectors WHERE rowid <= (SELECT max(rowid) FROM vectors) - ?",
                [_MOST_VECTORS],
            )

    @contextmanager
    def _opened(self) -> Iterator[sqlite3.Connection]:
        self._path.parent.mkdir(0o700, parents=True, exist_ok=True)  # A vector hints at its text.
        with closing(sqlite3.connect(self._path, timeout=30)) as database, database:
            database.execute("CREATE TABLE IF NOT EXISTS vectors (key BLOB UNIQUE, vector BLOB)")
            yield database


def _key(text: str) -> bytes:
    return hashlib.blake2b(text.encode("utf-8", "surrogatepass"), digest_size=16).digest()
