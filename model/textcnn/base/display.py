"""How a result describes itself. The command line prints the description, and Jupyter shows it."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

_STYLES = {
    "plain": "",
    "heading": "font-weight:bold",
    "good": "font-weight:bold;color:#1a7f37",
    "bad": "font-weight:bold;color:#b3261e",
    "aside": "opacity:.7",
}


@dataclass(frozen=True)
class Line:
    text: str
    style: Literal["plain", "heading", "good", "bad", "aside"] = "plain"


@dataclass(frozen=True)
class Grid:
    header: Sequence[str]
    rows: Sequence[Sequence[object]]
    numbers: Sequence[int] = ()  # the positions of the columns to align right


@dataclass(frozen=True)
class Highlighted:
    """A text in pieces, each with a strength from -1, most against a label, to 1, most for it."""

    pieces: Sequence[tuple[str, float]]


Block = Line | Grid | Highlighted


class Displayable(ABC):
    @abstractmethod
    def blocks(self) -> Sequence[Block]:
        """The result, for a person to read."""

    def _repr_html_(self) -> str:
        return "".join(map(_as_html, self.blocks()))


def as_page(blocks: Sequence[Block]) -> str:
    return '<!doctype html><meta charset="utf-8">' + "".join(map(_as_html, blocks))


def percent(share: float | None) -> str:
    return "-" if share is None else f"{share:.1%}"


def highlight_colour(strength: float) -> str | None:
    """Green for a piece that speaks for the label, red for one against it, None for a weak one."""
    if abs(strength) < 0.15:
        return None
    pale = round(235 - 150 * abs(strength))
    return f"rgb({pale},235,{pale})" if strength > 0 else f"rgb(255,{pale},{pale})"


def _as_html(block: Block) -> str:
    # The classes keep MathJax from reading a user's dollar signs as a formula.
    start = '<div class="tex2jax_ignore mathjax_ignore" style="margin:.5em 0;'
    if isinstance(block, Line):
        return f'{start}{_STYLES[block.style]}">{_escaped(block.text)}</div>'
    if isinstance(block, Highlighted):
        return f'{start}white-space:pre-wrap">{"".join(_mark(*x) for x in block.pieces)}</div>'
    header = _row("th", block.header, block.numbers) if any(block.header) else ""
    rows = "".join(_row("td", row, block.numbers) for row in block.rows)
    return f'{start}"><table><thead>{header}</thead><tbody>{rows}</tbody></table></div>'


def _mark(text: str, strength: float) -> str:
    colour = highlight_colour(strength)
    escaped = _escaped(text)
    return f'<mark style="background:{colour};color:#000">{escaped}</mark>' if colour else escaped


def _row(tag: str, cells: Sequence[object], numbers: Sequence[int]) -> str:
    sides = ("right" if column in numbers else "left" for column in range(len(cells)))
    inner = (
        f'<{tag} style="text-align:{side}">{_escaped(str(cell))}</{tag}>'
        for cell, side in zip(cells, sides, strict=True)
    )
    return f"<tr>{''.join(inner)}</tr>"


def _escaped(text: str) -> str:
    import html  # Only a notebook needs it, and every first answer would wait for it.

    return html.escape(text)
