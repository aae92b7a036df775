"""serve and check."""

import dataclasses
from collections.abc import Sequence
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from textcnn.base.model_names import DEFAULT_NAME
from textcnn.base.sampling import SPOT_CHECK_SHARE
from textcnn.errors import SettingsError, require_extra
from textcnn_cli import options
from textcnn_cli.output import announce, out, print_json


class Runtime(StrEnum):
    kserve = "kserve"
    torchserve = "torchserve"


def serve(
    models: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[MODEL]...",
            help="A .textcnn file, or a folder that holds one. NAME=PATH gives it a name.",
        ),
    ] = None,
    registry: Annotated[
        list[str] | None,
        typer.Option(
            metavar="URI",
            help="In place of MODEL: follow this registry's current version. Repeatable.",
        ),
    ] = None,
    runtime: Annotated[Runtime, typer.Option(help="torchserve needs Java 17.")] = Runtime.kserve,
    host: options.Host = "127.0.0.1",
    port: options.Port = 8080,
    grpc_port: Annotated[
        int | None, typer.Option(min=1, max=65535, help="Also serve v2 over gRPC (kserve only).")
    ] = None,
    name: Annotated[
        str | None, typer.Option(help="A single model's name in URLs.", show_default=DEFAULT_NAME)
    ] = None,
    log: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Log traffic for `drift`.")
    ] = None,
    allow_origin: Annotated[
        list[str] | None,
        typer.Option(metavar="ORIGIN", help="Let this site's pages call the server. Repeatable."),
    ] = None,
    feedback_to: Annotated[
        str | None, typer.Option(metavar="URL", help="With no --log, the collector that keeps it.")
    ] = None,
    spot_check: Annotated[
        float,
        typer.Option(metavar="SHARE", help="Mark this share of answers for a person to check."),
    ] = SPOT_CHECK_SHARE,
    no_text: options.NoText = False,
    keep_days: options.KeepDays = 30,
    max_log_mb: options.MaxLogMb = 1000,
    as_json: options.Json = False,
) -> None:
    """Serve predictions and explanations over KServe's protocols.

    Example: `textcnn serve tickets.textcnn --port 8080`
    """
    require_extra("serve" if runtime is Runtime.kserve else "torchserve")
    from textcnn.traffic.writing import LogSettings
    from textcnn_serving.launching import launch
    from textcnn_serving.naming import named_models
    from textcnn_serving.options import NamedModel, ServerOptions

    logging = LogSettings(str(log), not no_text, keep_days, max_log_mb * 10**6) if log else None
    origins = tuple(origin.lower().rstrip("/") for origin in allow_origin or ())
    chosen = ServerOptions(host, port, grpc_port, origins, feedback_to, spot_check)

    def on_ready(served: Sequence[NamedModel]) -> None:
        lines = [
            f"Serving {chosen.url}/v1/models/{model.name}:predict"
            + (f", and logging to {model.log.folder}" if model.log else "")
            for model in served
        ]
        if runtime is Runtime.kserve:
            lines.append(f"Try texts on the page {chosen.url}")
        announce("\n".join(lines), chosen.url, as_json)

    launch(
        runtime.value, named_models(models or (), registry or (), name), logging, chosen, on_ready
    )


def check(
    model: options.Model,
    url: Annotated[str, typer.Argument(metavar="URL", help="The server, or its gateway.")],
    name: Annotated[str, typer.Option(help="The model's name in URLs.")] = DEFAULT_NAME,
    header: Annotated[
        list[str] | None, typer.Option(metavar='"NAME: VALUE"', help="Send this header too.")
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Check that an endpoint serves this model, and gets texts unaltered. Exits with 3 if not.

    Example: `textcnn check tickets.textcnn http://127.0.0.1:8080`
    """
    from textcnn.inference.classifier import Classifier
    from textcnn_serving.check import check as replay

    if any(":" not in line or not (line.isascii() and line.isprintable()) for line in header or []):
        raise SettingsError('Write --header in ASCII, as in "Host: textcnn.example.com".')
    headers = {
        key.strip(): value.strip() for key, _, value in (h.partition(":") for h in header or [])
    }
    result = replay(Classifier.load(model), url, name, headers)
    if as_json:
        print_json(dataclasses.asdict(result))
    else:
        out(result.verdict, "green" if result.ok else "red")
        for text in result.altered_probes:
            out(f"  {text!r}")
    if not result.ok:
        raise typer.Exit(3)
