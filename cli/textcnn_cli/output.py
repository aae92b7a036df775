"""Printing. Users' text is never read as markup, and its control codes never reach a terminal."""

import json
import re
import sys
from collections.abc import Iterable, Sequence
from typing import Any, Protocol

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from textcnn.base.display import Block, Grid, Highlighted, Line, highlight_colour
from textcnn.base.progress import Event, Note

_STYLES = {"plain": "", "heading": "bold", "good": "bold green", "bad": "bold red", "aside": "dim"}
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")


class Result(Protocol):
    def as_dict(self) -> dict[str, Any]: ...

    def blocks(self) -> Sequence[Block]: ...


def printable(text: object) -> str:
    return _CONTROL.sub(" ", str(text))


def _console(*, stderr: bool = False) -> Console:
    stream = sys.stderr if stderr else sys.stdout
    return Console(file=stream, highlight=False, width=None if stream.isatty() else 160)


def out(text: str = "", style: str = "") -> None:
    _console().print(Text(printable(text), style), soft_wrap=True)


def err(text: str, style: str = "") -> None:
    _console(stderr=True).print(Text(printable(text), style), soft_wrap=True)


def notes(lines: Iterable[str]) -> None:
    for line in lines:
        err(line, "dim")


def print_json(value: Any) -> None:
    print(json.dumps(value, ensure_ascii=False, allow_nan=False))


def show_notes(event: Event) -> None:
    if isinstance(event, Note):
        notes([event.text])


def show(blocks: Iterable[Block]) -> None:
    """Print a result's description of itself."""
    for block in blocks:
        if isinstance(block, Line):
            out(block.text, _STYLES[block.style])
        elif isinstance(block, Grid):
            _console().print(_table(block))
        else:
            _console().print(_coloured(block), soft_wrap=True)


def answer(result: Result, as_json: bool) -> None:
    if as_json:
        print_json(result.as_dict())
    else:
        show(result.blocks())


def _table(grid: Grid) -> Table:
    table = Table(box=box.SIMPLE_HEAD, show_header=any(grid.header), pad_edge=False)
    for at, name in enumerate(grid.header):
        side: Any = "right" if at in grid.numbers else "left"
        table.add_column(Text(printable(name)), justify=side, overflow="fold")
    for row in grid.rows:
        table.add_row(*(Text(printable(cell)) for cell in row))
    return table


def _coloured(highlighted: Highlighted) -> Text:
    text = Text()
    for piece, strength in highlighted.pieces:
        colour = highlight_colour(strength)
        text.append(printable(piece), f"black on {colour}" if colour else "")
    return text


def announce(message: str, url: str, as_json: bool) -> None:
    """Say that a server is ready."""
    for line in f"{message} (Ctrl-C stops it)".splitlines():
        err(line, "green")
    if as_json:
        print_json({"url": url})
        sys.stdout.flush()
