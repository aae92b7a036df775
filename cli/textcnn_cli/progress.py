"""Progress bars for training, on standard error."""

from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskID, TextColumn, TimeElapsedColumn

from textcnn.progress import Epoch, OnEpoch


@contextmanager
def progress_bars() -> Iterator[OnEpoch]:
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
    waiting = bars.add_task("starting", total=None, note="the first run also compiles kernels")

    def show(epoch: Epoch) -> None:
        note = f"epoch {epoch.number} of at most {epoch.most}, loss {epoch.train_loss:.3f}"
        if epoch.validation_loss is not None:
            note += f", validation loss {epoch.validation_loss:.3f}"
        if not console.is_terminal:
            console.print(f"{epoch.phase}: {note}", soft_wrap=True)
        bars.update(waiting, visible=False)
        if epoch.phase not in tasks:
            for earlier in tasks.values():
                bars.update(earlier, total=1, completed=1)
            tasks[epoch.phase] = bars.add_task(epoch.phase, note=note)
        bars.update(tasks[epoch.phase], total=epoch.most, completed=epoch.number, note=note)

    if console.is_terminal:
        with bars:
            yield show
    else:
        yield show
