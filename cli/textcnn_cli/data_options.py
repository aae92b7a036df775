"""The options that say how to read DATA. Every command that reads a file has the same ones."""

import functools
import inspect
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Annotated, Any, get_args

import typer

from textcnn.data.source import FILE_OPTIONS, LABEL_OPTIONS, DataOptions, Source


def _option(name: str, help_text: str, metavar: str | None = None) -> Any:
    return typer.Option(name, help=help_text, metavar=metavar, rich_help_panel="Reading DATA")


_OPTIONS = {
    "text": Annotated[
        list[str] | None,
        _option("--text", "The text column: a name, or a number from 1. Repeat it for several."),
    ],
    "label": Annotated[
        list[str] | None,
        _option(
            "--label",
            "The label column, or none. Repeat it for the levels of a tree, or for 0/1 columns.",
        ),
    ],
    "time": Annotated[str | None, _option("--time", "The date column.")],
    "sheet": Annotated[
        str | None, _option("--sheet", "The sheet of a workbook, or the part of a JSON file.")
    ],
    "separator": Annotated[
        str | None, _option("--separator", 'What parts the fields of a line, such as " ".')
    ],
    "label_names": Annotated[
        Path | None, _option("--label-names", "A file that names numbered labels.", "FILE")
    ],
    "class_map": Annotated[
        Path | None, _option("--class-map", "A table of old and new names of classes.", "FILE")
    ],
    "out_of_scope": Annotated[
        str | None, _option("--out-of-scope", "The label that means none of the classes.", "LABEL")
    ],
    "task": Annotated[
        str | None,
        _option(
            "--task",
            "Whether a text has one label or several, if the data leaves doubt.",
            "single|multi",
        ),
    ],
    "label_separator": Annotated[
        str | None, _option("--label-separator", "What parts several labels in a cell.")
    ],
    "encoding": Annotated[
        str | None, _option("--encoding", "The encoding of a text file, such as cp1251.", "NAME")
    ],
    "no_header": Annotated[bool | None, _option("--no-header", "The first row is data.")],
    "header_row": Annotated[
        int | None, _option("--header-row", "The number of the row that names the columns.")
    ],
    "container": Annotated[
        str | None, _option("--container", "The kind of file, such as csv, json or lines.", "NAME")
    ],
}


def _hidden(option: Any) -> Any:
    return Annotated[get_args(option)[0], typer.Option(hidden=True)]


def refuse_without_data(data: Path | None, reading: DataOptions) -> None:
    if not data:
        Source(Path(), **reading).refuse_options(_OPTIONS, "it is for reading --data")


def reads_texts(command: Callable[..., None]) -> Callable[..., None]:
    """As `reads_data`, but the help leaves out the options that `open_texts` refuses."""
    return reads_data(command, hidden=(*LABEL_OPTIONS, "time"))


def reads_data(command: Callable[..., None], hidden: Collection[str] = ()) -> Callable[..., None]:
    """Give `command` those options. It gets their values in its parameter `reading`."""

    @functools.wraps(command)
    def with_options(**arguments: Any) -> None:
        reading = {name: arguments.pop(name) for name in _OPTIONS}
        for role in ("text", "label"):  # One column is stored in params.yaml as a plain name.
            columns = reading[role] or [None]
            reading[role] = columns if len(columns) > 1 else columns[0]
        reading["no_header"] = reading["no_header"] or None  # Its absence overrides nothing.
        if (data := arguments.get("data")) and data.is_dir():
            from textcnn.traffic.folders import is_log

            unused = (*FILE_OPTIONS, "label", "time") if is_log(data) else ()
            Source(data, **reading).refuse_options(unused, f"{data} is a traffic log")
        command(reading=reading, **arguments)

    signature = inspect.signature(command)
    parameters = [
        parameter for parameter in signature.parameters.values() if parameter.name != "reading"
    ] + [
        inspect.Parameter(
            name,
            inspect.Parameter.KEYWORD_ONLY,
            default=None,
            annotation=_hidden(option) if name in hidden else option,
        )
        for name, option in _OPTIONS.items()
    ]
    with_options.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
    with_options.__annotations__ = {
        parameter.name: parameter.annotation for parameter in parameters
    }
    return with_options
