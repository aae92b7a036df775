"""drift, collect and dashboard."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import urlencode

import typer

from textcnn.base.file_kinds import FileKind
from textcnn.base.files import check_output
from textcnn.data.source import DataOptions
from textcnn.errors import require_extra
from textcnn.http.keys import NOTIFY_VARIABLE
from textcnn_cli import options
from textcnn_cli.data_options import reads_data
from textcnn_cli.output import announce, answer, notes

WORKSPACE = Path("drift-workspace")
Workspace = Annotated[Path, typer.Option(metavar="DIR", help="Where the histories are kept.")]


class Period(StrEnum):
    day = "day"
    week = "week"


@reads_data
def drift(
    model: Annotated[str, typer.Argument(metavar="MODEL", help="A .textcnn file, or a registry.")],
    data: Annotated[Path, typer.Argument(metavar="DATA_OR_LOG", help="A file, or a log's folder.")],
    by: Annotated[
        Period | None,
        typer.Option(help="Test each day or week on its own. A log's history is by day at first."),
    ] = None,
    new_calendar: Annotated[
        bool, typer.Option("--new-calendar", help="From now on, keep the history as --by says.")
    ] = False,
    last_days: Annotated[
        float | None, typer.Option(min=0.001, max=36_500, help="Leave older rows out.")
    ] = None,
    timezone: Annotated[
        str | None,
        typer.Option(
            metavar="ZONE",
            help="Such as Asia/Shanghai. By default, that of the history, or this machine's.",
        ),
    ] = None,
    registry: Annotated[
        str | None,
        typer.Option(metavar="URI", help="Where to find the other models that the log names."),
    ] = None,
    report: Annotated[Path | None, typer.Option(help="Save the verdict as HTML.")] = None,
    language: options.LanguageChoice = options.Language.auto,
    workspace: Workspace = WORKSPACE,
    name: Annotated[
        str | None,
        typer.Option(
            "--name", "--project", help="By default, the one that the log was served under."
        ),
    ] = None,
    notify: Annotated[
        list[str] | None,
        typer.Option(
            metavar="URL",
            envvar=NOTIFY_VARIABLE,
            help="Send each change of health to this Apprise URL. Repeatable.",
        ),
    ] = None,
    snapshot: Annotated[bool, typer.Option(help="Add each window to the dashboard.")] = True,
    check: Annotated[
        bool,
        typer.Option("--check", help="Exit with 3 unless there is a recent verdict of no drift."),
    ] = False,
    as_json: options.Json = False,
    *,
    reading: DataOptions,
) -> None:
    """Say whether recent texts differ from the training rows, and why.

    Example: `textcnn drift tickets.textcnn traffic/ --by day`
    """
    require_extra("monitor")
    from textcnn.data.source import Source
    from textcnn.settings import DriftSettings
    from textcnn_monitoring.models import Models
    from textcnn_monitoring.stage import Outputs, run_drift
    from textcnn_serving.catalogue import load_model
    from textcnn_serving.registry import Registry

    if report:
        check_output(report, FileKind.REPORT, Path(model), data)
    classifier, home = load_model(model)
    registries = list(filter(None, (home, Registry(registry) if registry else None)))
    rollback = registries[0].pointer().rollback if registries else None
    models = Models(classifier, *(store.find for store in registries), rollback=rollback)
    stated: dict[str, Any] = {
        "by": by and by.value,
        "last_days": last_days,
        "timezone": timezone or options.project_settings().drift.timezone,
    }
    remarks = list[str]()
    summary = run_drift(
        models,
        Source(data, **reading),
        DriftSettings(**stated),
        Outputs(report, workspace, name, snapshot, language.value, notify or (), new_calendar),
        remarks,
    )
    if snapshot:
        remarks.append(
            f"Saved to {workspace}; to see it: textcnn dashboard --workspace {workspace}"
        )
    notes(remarks)
    answer(summary, as_json)
    summary.check_delivery()
    if check and summary.health.state != "healthy":
        raise typer.Exit(3)


def collect(
    log: Annotated[Path, typer.Option(metavar="DIR", help="The traffic log to append to.")],
    model: Annotated[
        str | None, typer.Argument(metavar="[MODEL]", help="The served model, to measure texts.")
    ] = None,
    registry: Annotated[
        str | None,
        typer.Option(
            metavar="URI", help="In place of MODEL: measure with whichever version answered."
        ),
    ] = None,
    name: Annotated[
        str | None, typer.Option(help="The service whose events it takes. By default, the first.")
    ] = None,
    host: options.Host = "127.0.0.1",
    port: options.Port = 8090,
    wait: Annotated[
        float, typer.Option(min=0.1, help="Seconds to wait for an event's partner.")
    ] = 30,
    keep_text: Annotated[
        bool,
        typer.Option("--keep-text/--no-text", help="Store the texts too, masked, for `review`."),
    ] = False,
    keep_days: options.KeepDays = 30,
    max_log_mb: options.MaxLogMb = 1000,
    as_json: options.Json = False,
) -> None:
    """Receive the events of KServe's payload logger into a traffic log.

    Example: `textcnn collect --registry registry --log traffic/`
    """
    require_extra("monitor")
    from textcnn.base.model_names import check_name
    from textcnn.http.sockets import address, listen
    from textcnn.traffic.folders import claim_folder
    from textcnn.traffic.writing import LogSettings
    from textcnn_monitoring import collector
    from textcnn_monitoring.events import Joiner
    from textcnn_serving.catalogue import Catalogue

    models = Catalogue.of(model, registry)
    url = f"http://{address(host, port)}"
    if name:
        check_name(name)
        log = claim_folder(log, name, is_alone=True)
    with listen(host, port) as listener:
        joiner = Joiner(
            models, LogSettings(str(log), keep_text, keep_days, max_log_mb * 10**6), wait
        )
        collector.run(joiner, listener, lambda: announce(f"Collecting at {url}", url, as_json))


def dashboard(
    workspace: Workspace = WORKSPACE,
    host: options.Host = "127.0.0.1",
    port: options.Port = 8000,
    name: Annotated[
        str | None, typer.Option("--name", "--project", help="Open this service's page first.")
    ] = None,
    browser: Annotated[bool, typer.Option("--open", help="Open it in a browser.")] = False,
    as_json: options.Json = False,
) -> None:
    """Show the windows that `drift` has saved, and how each service is doing now.

    Example: `textcnn dashboard --port 8000`
    """
    require_extra("monitor")
    import threading
    import webbrowser

    from textcnn.http.sockets import address, listen
    from textcnn_monitoring.dashboard.server import Dashboard, run

    app = Dashboard(workspace)
    url = f"http://{address(host, port)}"
    page = f"{url}/?{urlencode({'name': name})}" if name else url

    def on_ready() -> None:
        announce(f"The dashboard is at {page}", url, as_json)
        if browser:
            threading.Thread(target=webbrowser.open, args=[page], daemon=True).start()

    with listen(host, port) as listener:
        run(app, listener, on_ready)
