"""drift, collect and dashboard."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from textcnn.base.display import Grid
from textcnn.base.file_kinds import FileKind
from textcnn.base.files import check_output
from textcnn.data.table import DataOptions
from textcnn.errors import require_extra
from textcnn_cli import options
from textcnn_cli.data_options import reads_data
from textcnn_cli.output import announce, notes, out, print_json, show

WORKSPACE = Path("drift-workspace")
Workspace = Annotated[Path, typer.Option(metavar="DIR", help="Evidently's workspace.")]


class Period(StrEnum):
    day = "day"
    week = "week"


@reads_data
def drift(
    model: options.Model,
    data: Annotated[Path, typer.Argument(metavar="DATA_OR_LOG", help="A file, or a log's folder.")],
    by: Annotated[Period | None, typer.Option(help="Test each day or week on its own.")] = None,
    last_days: Annotated[
        float | None, typer.Option(min=0.001, max=36_500, help="Leave older rows out.")
    ] = None,
    report: Annotated[Path | None, typer.Option(help="Save the newest window as HTML.")] = None,
    workspace: Workspace = WORKSPACE,
    project: Annotated[str, typer.Option(help="The project in the workspace.")] = "textcnn",
    snapshot: Annotated[bool, typer.Option(help="Add each window to the dashboard.")] = True,
    check: Annotated[
        bool, typer.Option("--check", help="Exit with 3 unless the verdict is no drift.")
    ] = False,
    as_json: options.Json = False,
    *,
    reading: DataOptions,
) -> None:
    """Say whether recent texts differ from the training rows, and why.

    Example: `textcnn drift tickets.textcnn traffic/ --by day`
    """
    require_extra("monitor")
    from textcnn.data.table import Source
    from textcnn.inference.classifier import Classifier
    from textcnn_monitoring.stage import Outputs, run_drift

    if report:
        check_output(report, FileKind.REPORT, model, data)
    outputs, remarks = Outputs(report, workspace if snapshot else None, project), list[str]()
    source = Source(data, **reading)
    summary = run_drift(
        Classifier.load(model), source, by.value if by else None, last_days, outputs, remarks
    )
    if snapshot and summary["drift"] is not None:
        remarks.append(
            f"Saved to {workspace}; to see it: textcnn dashboard --workspace {workspace}"
        )
    notes(remarks)
    if as_json:
        print_json(summary)
    else:
        _print_drift(summary)
    if check and summary["drift"] is not False:
        raise typer.Exit(3)


def _print_drift(summary: dict[str, Any]) -> None:
    if len(summary["windows"]) > 1:
        words = {True: "drift", False: "no drift", None: "no verdict"}
        rows = (
            [
                own["time"][:10],
                own["rows"],
                words[own["drift"]],
                ", ".join(c["name"] for c in own["causes"]),
            ]
            for own in summary["windows"]
        )
        show([Grid(["from", "rows", "verdict", "causes"], list(rows), [1])])
        out(f"The window from {summary['time'][:10]}:")
    out(summary["verdict"], "bold red" if summary["drift"] else "bold")
    for cause in summary["causes"]:
        out(f"- {cause['kind']}: {cause['detail']}")
        for example in cause["examples"]:
            out(f"    {example}", "dim")
    always = ("oov_rate", "unseen_bigram_rate", "confidence", "accuracy")
    shown = {
        name: own for name, own in summary["signals"].items() if own["alarm"] or name in always
    }
    if shown:
        cells = [
            [name, f"{s['value']:.3f}", f"{s['usual']:.3f}", "out of range" * s["alarm"]]
            for name, s in shown.items()
        ]
        show([Grid([f"in {summary['rows']:,} rows", "now", "usually", ""], cells, [1, 2])])


def collect(
    model: Annotated[
        Path, typer.Argument(metavar="MODEL", help="The served model, to measure texts.")
    ],
    log: Annotated[Path, typer.Option(metavar="DIR", help="The traffic log to append to.")],
    host: options.Host = "127.0.0.1",
    port: options.Port = 8090,
    wait: Annotated[
        float, typer.Option(min=0.1, help="Seconds to wait for an event's partner.")
    ] = 30,
    no_text: options.NoText = False,
    keep_days: options.KeepDays = 30,
    max_log_mb: options.MaxLogMb = 1000,
    as_json: options.Json = False,
) -> None:
    """Receive the events of KServe's payload logger into a traffic log.

    Example: `textcnn collect tickets.textcnn --log traffic/`
    """
    require_extra("monitor")
    from textcnn.http.sockets import address, listen
    from textcnn.inference.classifier import Classifier
    from textcnn.traffic.writing import LogSettings
    from textcnn_monitoring import collector
    from textcnn_monitoring.events import Joiner
    from textcnn_serving.options import find_model

    classifier, url = (
        Classifier.load(find_model(model, "*.textcnn")),
        f"http://{address(host, port)}",
    )
    with listen(host, port) as listener:
        joiner = Joiner(
            classifier, LogSettings(str(log), not no_text, keep_days, max_log_mb * 10**6), wait
        )
        collector.run(joiner, listener, lambda: announce(f"Collecting at {url}", url, as_json))


def dashboard(
    workspace: Workspace = WORKSPACE,
    host: options.Host = "127.0.0.1",
    port: options.Port = 8000,
    project: Annotated[str, typer.Option(help="The project to link to.")] = "textcnn",
    browser: Annotated[bool, typer.Option("--open", help="Open it in a browser.")] = False,
    as_json: options.Json = False,
) -> None:
    """Serve Evidently's dashboard of the windows that `drift` has saved.

    Example: `textcnn dashboard --port 8000`
    """
    require_extra("monitor")
    import threading
    import webbrowser

    from textcnn.http.sockets import address, listen
    from textcnn_monitoring.dashboard import run
    from textcnn_monitoring.workspace import project_id

    url = f"http://{address(host, port)}"
    if (workspace / str(project_id(project))).is_dir():
        url += f"/projects/{project_id(project)}"

    def on_ready() -> None:
        announce(f"The dashboard is at {url}", url, as_json)
        if browser:
            threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()

    with listen(host, port) as listener:
        run(workspace, listener, on_ready)
