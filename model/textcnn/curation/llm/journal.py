"""The answers that were paid for. Each is written down as it comes, under a hash of its text."""

import hashlib
import json
import threading
from contextlib import suppress
from pathlib import Path

from textcnn.data.origins import LABELLED_BY
from textcnn.labels.names import ClassNames

JOURNAL = "textcnn-answers.log"


class Journal:
    def __init__(self, folder: Path, labeller: str, question: str) -> None:
        """An answer counts only for the same `labeller` and `question`."""
        self._path = folder / JOURNAL
        self._labeller = labeller
        self._salt = f"{labeller}\n{question}\n"
        self._answers: dict[str, list[str] | None] = {}
        self._lock = threading.Lock()
        for line in self._path.read_bytes().splitlines() if self._path.exists() else ():
            with suppress(ValueError):  # A crash may have cut a line short.
                record = json.loads(line)
                self._answers[record["key"]] = record["labels"]

    def __contains__(self, text: str) -> bool:
        return self._key(text) in self._answers

    def answer_to(self, text: str) -> ClassNames | None:
        names = self._answers.get(self._key(text))
        return None if names is None else tuple(names)

    def add(self, text: str, names: ClassNames | None) -> None:
        """None is for a reply that named no class."""
        record = {"key": self._key(text), "labels": names, LABELLED_BY: self._labeller}
        with self._lock:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            with self._path.open("a", encoding="utf-8") as file:
                file.write("\n" + json.dumps(record))
            self._answers[self._key(text)] = None if names is None else list(names)

    def _key(self, text: str) -> str:
        return hashlib.blake2b((self._salt + text).encode(), digest_size=16).hexdigest()
