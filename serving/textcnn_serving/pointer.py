"""A registry's `current.json`: the current version, and every move that led to it.

The moves are in the same file as the pointer, so that one write changes both.
"""

import datetime as dt
import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

Action = Literal["publish", "deploy", "rollback", "unrecorded"]


@dataclass(frozen=True)
class Move:
    time: str | None  # ISO 8601; None if it was made by hand, or by textcnn 0.1.0
    action: Action
    before: str | None
    version: str


@dataclass(frozen=True)
class Pointer:
    version: str | None = None
    moves: tuple[Move, ...] = ()
    withdrawn: tuple[str, ...] = ()  # rolled back or abandoned; no pipeline promotes these again

    @classmethod
    def parse(cls, content: bytes | None) -> "Pointer":
        """Raises ValueError if `content` is not such a file."""
        if content is None:
            return cls()
        try:
            document = json.loads(content)
            version = document["version"]
            moves = [Move(**x) for x in document.get("moves", ())]
            withdrawn = tuple(document.get("withdrawn", ()))
        except (KeyError, TypeError, AttributeError) as error:
            raise ValueError(f"{type(error).__name__}: {error}") from error
        last = moves[-1].version if moves else None
        if version and version != last:
            moves.append(Move(None, "unrecorded", last, version))
        return cls(version, tuple(moves), withdrawn)

    def to_bytes(self) -> bytes:
        document = {
            "version": self.version,
            "moves": list(map(vars, self.moves)),
            "withdrawn": self.withdrawn,
        }
        return json.dumps(document, indent=2).encode() + b"\n"

    def moved_to(self, version: str, action: Action) -> "Pointer":
        """A rollback withdraws what it leaves, unless it only undoes an earlier rollback."""
        if version == self.version:
            return self
        moves = (*self.moves, Move(now(), action, self.version, version))
        moved = Pointer(version, moves, tuple(x for x in self.withdrawn if x != version))
        goes_back = action == "rollback" and _goes_back(_line(self.moves), self.moves, version)
        return moved.withdrawing(self.version) if goes_back and self.version else moved

    def withdrawing(self, version: str) -> "Pointer":
        return Pointer(self.version, self.moves, tuple(dict.fromkeys([*self.withdrawn, version])))

    @property
    def previous(self) -> str | None:
        """Where a rollback goes. A second one goes further back, and does not undo the first."""
        line = _line(self.moves)
        return line[-2] if len(line) > 1 else None

    @property
    def rollback(self) -> tuple[str, float] | None:
        """If the last move was a rollback: the version that it went to, and its time in seconds."""
        if not self.moves or (move := self.moves[-1]).action != "rollback" or not move.time:
            return None
        return move.version, dt.datetime.fromisoformat(move.time).timestamp()

    def descends_from(self, version: str) -> bool:
        """Whether going to `version` is going back."""
        return version in _line(self.moves)


def _line(moves: Sequence[Move]) -> list[str]:
    """The current version, after those that it replaced and that were not rolled back."""
    line: list[str] = []
    for at, move in enumerate(moves):
        if move.action == "rollback" and _goes_back(line, moves[:at], move.version):
            del line[line.index(move.version) if move.version in line else -1 :]
        line.append(move.version)
    return line


def _goes_back(line: list[str], moves: Sequence[Move], version: str) -> bool:
    """To a version in the line, or to one from before moves were recorded."""
    return version in line or all(move.version != version for move in moves)


def now() -> str:
    return dt.datetime.now(dt.UTC).isoformat(timespec="milliseconds")
