"""Callers' ids as the log stores them. One may be a phone number, so that is a keyed hash."""

import hmac
import os
import secrets
from contextlib import suppress
from functools import cached_property
from pathlib import Path

KEY_VARIABLE = "TEXTCNN_ID_KEY"
KEY_FILE = "id.key"


class IdHasher:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def __call__(self, name: str) -> str:
        return hmac.digest(self._key, name.strip().encode("utf-8", "replace"), "sha256")[:8].hex()

    @cached_property
    def _key(self) -> bytes:
        """Of all the writers that share a folder, the first makes the key."""
        if stated := os.environ.get(KEY_VARIABLE):
            return stated.encode()
        path = self._folder / KEY_FILE
        if not path.exists():
            draft = path.with_name(f".{KEY_FILE}-{secrets.token_hex(6)}")
            try:
                draft.touch(0o600)
                draft.write_text(secrets.token_hex(32))
                with suppress(FileExistsError):
                    os.link(draft, path)
            finally:
                draft.unlink(missing_ok=True)
        return path.read_bytes()
