"""registry publish, list and rollback."""

from pathlib import Path
from typing import Annotated

import typer

import textcnn
from textcnn.base.git import checked_out
from textcnn.data.source import DataOptions
from textcnn_cli import options
from textcnn_cli.data_options import reads_data
from textcnn_cli.output import answer, out, print_json, show_notes

app = typer.Typer(
    help="Keep published models, and say which is current. Example: `textcnn registry list`",
    no_args_is_help=True,
)
Uri = Annotated[
    str | None,
    typer.Option(
        "--registry",
        metavar="URI",
        help="A folder or s3://BUCKET/PATH. By default, gate.registry in params.yaml, or registry.",
    ),
]


@app.command()
@reads_data
def publish(
    model: options.Model,
    registry: Uri = None,
    data: Annotated[
        Path | None,
        typer.Option(
            help="Labelled rows. The model is published only if it passes the gate on them."
        ),
    ] = None,
    force: Annotated[
        bool,
        typer.Option(
            "--force", help="Allow a model that was rolled back, or that does another job."
        ),
    ] = False,
    params: options.Params = None,
    overrides: options.Overrides = None,
    as_json: options.Json = False,
    *,
    reading: DataOptions,
) -> None:
    """Add a model, and make it the current one. Exits with 3 if the gate does not promote it.

    Example: `textcnn registry publish tickets.textcnn --registry registry --data test.csv`
    """
    from textcnn.data.side_tables.class_map import read_class_map
    from textcnn_serving import publishing
    from textcnn_serving.registry import Registry

    settings = options.project_settings(params, overrides)
    classifier = textcnn.Classifier.load(model)

    def gate(current: "textcnn.Classifier | None") -> "textcnn.Comparison":
        return textcnn.compare(
            current, classifier, data, params=settings, on_progress=show_notes, **reading
        )

    store = Registry(registry or settings.gate.registry)
    publication = publishing.publish(
        store,
        classifier,
        gate if data else None,
        force=force,
        commit=checked_out(model.parent),
        class_map=read_class_map(reading["class_map"] or settings.data.class_map),
    )
    answer(publication, as_json)
    if not publication.published:
        raise typer.Exit(3)


@app.command("list")
def list_(registry: Uri = None, as_json: options.Json = False) -> None:
    """Show every version, and how the pointer has moved.

    Example: `textcnn registry list --registry s3://models/tickets`
    """
    from textcnn_serving.registry import Registry

    answer(Registry(registry or options.project_settings().gate.registry).listing(), as_json)


@app.command()
def rollback(
    version: Annotated[
        str | None,
        typer.Argument(metavar="[VERSION]", help="By default, the one before the current."),
    ] = None,
    registry: Uri = None,
    as_json: options.Json = False,
) -> None:
    """Make an earlier version current again. Servers that follow the registry switch to it.

    Example: `textcnn registry rollback --registry registry`
    """
    from textcnn_serving.registry import Registry

    before, after = Registry(registry or options.project_settings().gate.registry).roll_back(
        version
    )
    if as_json:
        print_json({"current": after, "version": after, "previous": before})
    else:
        out(
            f"{after} is current" + (f", in place of {before}." if before != after else " already.")
        )
