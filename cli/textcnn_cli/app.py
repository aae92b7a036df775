"""The list of commands, and how they end."""

import atexit
import gc
import io
import os
import signal
import sys
from typing import Annotated

import typer

import textcnn
from textcnn.errors import TextCNNError
from textcnn_cli.commands import (
    cluster,
    curate,
    decide,
    monitor,
    pipeline,
    predict,
    project,
    registry,
    serve,
    stage,
    train,
)
from textcnn_cli.output import err

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode="markdown",
    context_settings={"help_option_names": ["-h", "--help"]},
)
_PANELS = {
    "Build": (
        curate.audit,
        curate.label,
        train.train,
        train.tune,
        decide.evaluate,
        decide.policy,
        decide.rules,
    ),
    "Use": (predict.predict, predict.explain, predict.info, predict.export),
    "Deploy": (decide.compare, serve.serve, serve.check),
    "Keep it right": (
        monitor.drift,
        monitor.collect,
        monitor.dashboard,
        curate.feedback,
        curate.review,
        curate.merge,
    ),
    "Automate": (project.init,),
}
for _panel, _commands in _PANELS.items():
    for _command in _commands:
        app.command(rich_help_panel=_panel)(_command)
app.add_typer(registry.app, name="registry", rich_help_panel="Deploy")
app.add_typer(cluster.app, name="cluster", rich_help_panel="Deploy")
app.add_typer(pipeline.app, name="pipeline", rich_help_panel="Automate")
app.add_typer(stage.app, name="stage", rich_help_panel="Automate")


def _show_version(asked: bool) -> None:
    if asked:
        print(textcnn.__version__)
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Print the version.")
    ] = False,
) -> None:
    """A small, fast, exactly explainable classifier for short Chinese and English texts.

    Example: `textcnn train tickets.xlsx -o tickets.textcnn`
    """


def main() -> None:
    # The matrix products here are too small to share, and idle BLAS threads cost memory.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ["DO_NOT_TRACK"] = os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    # torch and SciPy leave a million objects, which are not worth searching for garbage so often.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))  # so that partial outputs are removed
    if isinstance(sys.stdout, io.TextIOWrapper):
        encoding = None if sys.stdout.isatty() else "utf-8"
        sys.stdout.reconfigure(encoding=encoding, errors="backslashreplace")
    try:
        app(prog_name="textcnn", windows_expand_args=False)  # * and ~ in a text are text.
    except TextCNNError as error:
        err(f"Error: {error}", "red")
        sys.exit(2)
    except OSError as error:
        err(f"Error: {error.strerror or error}: {error.filename or 'reading or writing'}.", "red")
        sys.exit(2)
