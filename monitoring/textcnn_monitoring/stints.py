"""When each version of a model was answering. A stint is a time in which no other one took over."""

from collections.abc import Iterable
from typing import NamedTuple

Span = tuple[float, float]  # the times of a first and a last row
_PAUSE_SECONDS = 600
_MOST_PIECES = 2_000
_MOST_STINTS = 8  # A version that comes back this often is sharing the traffic, as a canary does.


class Stint(NamedTuple):
    first: float
    last: float
    version: str


def joined(pieces: Iterable[Stint]) -> list[Stint]:
    """Join a version's pieces, except across a pause that holds a whole piece of another one."""
    ordered, stints = sorted(pieces), list[Stint]()
    latest: dict[str, int] = {}  # version: the place of its latest stint
    for at, piece in enumerate(ordered):
        if (place := latest.get(piece.version)) is not None:
            stint = stints[place]
            if not _has_another_between(stint, piece, ordered, at):
                stints[place] = stint._replace(last=max(stint.last, piece.last))
                continue
        latest[piece.version] = len(stints)
        stints.append(piece)
    return stints


def _has_another_between(stint: Stint, piece: Stint, ordered: list[Stint], at: int) -> bool:
    while at and (other := ordered[at := at - 1]).first >= stint.last:
        if other.version != piece.version and other.last <= piece.first:
            return True
    return False


class Turns:
    """The times of one period's rows, which may come in any order, in little memory."""

    def __init__(self) -> None:
        self._pieces: dict[str, list[Span]] = {}
        self._previous = ""

    def add(self, version: str, moment: float, *, may_share: bool) -> None:
        """`may_share` if rows of several versions may alternate though none took over."""
        pieces = self._pieces.setdefault(version, [])
        if len(pieces) >= _MOST_PIECES:
            pieces[:] = [self.span_of(version)]
        is_near = (
            pieces and pieces[-1][0] - _PAUSE_SECONDS < moment < pieces[-1][1] + _PAUSE_SECONDS
        )
        if is_near and (may_share or version == self._previous):
            pieces[-1] = min(pieces[-1][0], moment), max(pieces[-1][1], moment)
        else:
            pieces.append((moment, moment))
        self._previous = version

    def span_of(self, version: str) -> Span:
        pieces = self._pieces[version]
        return min(pieces)[0], max(last for _, last in pieces)

    def interrupted(self) -> dict[str, list[Span]]:
        """The stints of each version that went and came back."""
        stints = joined(Stint(*x, name) for name, spans in self._pieces.items() for x in spans)
        spans = {name: [x[:2] for x in stints if x.version == name] for name in self._pieces}
        return {name: x for name, x in spans.items() if 1 < len(x) < _MOST_STINTS}
