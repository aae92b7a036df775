"""init."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from textcnn.data.source import DataOptions, Source
from textcnn.errors import require_extra
from textcnn_cli import options
from textcnn_cli.data_options import reads_data
from textcnn_cli.output import out, print_json, show_notes


@reads_data
def init(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The project's folder.")],
    data: Annotated[
        Path, typer.Option(metavar="FILE", help="The labelled rows. They are copied in.")
    ],
    name: Annotated[
        str | None, typer.Option(help="The model's name. A second model's is that of its folder.")
    ] = None,
    as_json: options.Json = False,
    *,
    reading: DataOptions,
) -> None:
    """Make a Git and DVC project of your own, which trains on your data.

    Inside a project, add a second model to it.

    Example: `textcnn init tickets --data tickets.xlsx`
    """
    require_extra("pipelines")
    from textcnn_pipelines.new_project import create_project

    folder, settings = create_project(folder, Source(data, **reading), name, show_notes)
    if as_json:
        print_json({"project": str(folder), "data": settings.path})
        return
    out(f"Made the project {folder}, with the data in {settings.path}.")
    out(f"Next: cd {shlex.quote(str(folder))} && dvc repro")
