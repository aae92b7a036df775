"""Progress bars for training, on standard error."""

from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskID, TextColumn, TimeElapsedColumn
from rich.text import Text

from textcnn.base.progress import Advance, Download, Event, Note, OnProgress
from textcnn_cli.output import printable


@contextmanager
def progress_bars() -> Iterator[OnProgress]:
    """A bar for each phase on a terminal, and a line for each epoch in a log."""
    console = Console(stderr=True, highlight=False)
    columns = "{task.description:<12}", BarColumn(), TextColumn("{task.fields[note]}")
    bars = Progress(
        *columns,
        TimeElapsedColumn(),
        console=console,
        disable=not console.is_terminal,
        transient=True,
    )
    tasks: dict[str, TaskID] = {}
    waiting = bars.add_task("starting", total=None, note="")

    def show(event: Event) -> None:
        if isinstance(event, Note):
            console.print(Text(printable(event.text), "dim"), soft_wrap=True)
            return
        if isinstance(event, Download):
            note = f"{event.name}: {event.done / 1e6:.0f} of {event.size / 1e6:.0f} MB"
            if "fetching" not in tasks:
                tasks["fetching"] = bars.add_task("fetching", note=note)
            bars.update(tasks["fetching"], total=event.size, completed=event.done, note=note)
            return
        if isinstance(event, Advance):
            advance(event.job, event.done, event.total, f"{event.done:,} of {event.total:,} texts")
            return
        note = f"epoch {event.number} of at most {event.most}, loss {event.train_loss:.3f}"
        if event.validation_loss is not None:
            note += f", validation loss {event.validation_loss:.3f}"
        advance(event.phase, event.number, event.most, note)

    def advance(phase: str, done: int, total: int, note: str) -> None:
        if not console.is_terminal:
            console.print(f"{phase}: {note}", soft_wrap=True)
        bars.update(waiting, visible=False)
        if phase not in tasks:
            for earlier in tasks.values():
                bars.update(earlier, total=1, completed=1)
            tasks[phase] = bars.add_task(phase, note=note)
        bars.update(tasks[phase], total=total, completed=done, note=note)

    if console.is_terminal:
        with bars:
            yield show
    else:
        yield show
