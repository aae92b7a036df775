"""The stages as `dvc.yaml` runs them. Paths here are the ones that it declares."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from textcnn.errors import require_extra
from textcnn.files import write_json
from textcnn.progress import Epoch
from textcnn_cli import options
from textcnn_cli.output import notes, out, percent, print_explanation, print_json, table
from textcnn_cli.progress import progress_bars

if TYPE_CHECKING:
    from textcnn.settings import Settings

app = typer.Typer(
    help="Run one stage of dvc.yaml. Example: `textcnn stage prepare`", no_args_is_help=True
)
DEMO, PREPARED = Path("data/demo.tsv"), Path("data/prepared")
CHECKPOINT, MODEL = Path("models/checkpoint.safetensors"), Path("models/model.textcnn")
REPORTS = Path("reports")
Params = Annotated[Path, typer.Option(help="The parameters.")]
_PARAMS = Path("params.yaml")


def _settings(params: Path) -> "Settings":
    require_extra("pipelines")
    from textcnn.settings import load_settings

    return load_settings(params)


def _done(path: Path, as_json: bool) -> None:
    if as_json:
        print_json({"output": str(path)})


@app.command()
def use(data: options.Data, params: Params = _PARAMS, as_json: options.Json = False) -> None:
    """Set data.path in params.yaml. Example: `textcnn stage use data/tickets.xlsx`"""
    require_extra("pipelines")
    from dvc.utils.serialize import modify_yaml

    data.stat()
    with modify_yaml(str(params)) as values:  # DVC's own editor, which keeps comments.
        values["data"]["path"] = data.as_posix()
    _done(params, as_json)


@app.command()
def data(params: Params = _PARAMS, as_json: options.Json = False) -> None:
    """Download the demo titles, if data.path asks for them. Example: `textcnn stage data`"""
    from textcnn.demo import CREDIT, fetch_demo
    from textcnn.files import write_text

    if Path(_settings(params).data.path) == DEMO:
        fetch_demo(DEMO)
        notes([CREDIT])
    else:
        write_text(DEMO, "")  # DVC wants its output, but your own data needs no network.
    _done(DEMO, as_json)


@app.command()
def prepare(params: Params = _PARAMS, as_json: options.Json = False) -> None:
    """Read, audit and split the data. Example: `textcnn stage prepare`"""
    settings = _settings(params)
    from textcnn.stages import prepare_stage

    notes(prepare_stage(Path(settings.data.path), settings, PREPARED))
    _done(PREPARED, as_json)


@app.command()
def train(params: Params = _PARAMS, as_json: options.Json = False) -> None:
    """Train, recording learning curves with DVCLive. Example: `textcnn stage train`"""
    settings = _settings(params)
    from dvclive import Live

    from textcnn.stages import train_stage

    live = Live(str(REPORTS / "training"), dvcyaml=False, save_dvc_exp=False)
    with live, progress_bars() as show:

        def record(epoch: Epoch) -> None:
            show(epoch)
            if epoch.phase == "training":
                live.step = epoch.number
                for name in ("train_loss", "validation_loss", "validation_accuracy"):
                    live.log_metric(name, getattr(epoch, name))

        train_stage(PREPARED, settings, CHECKPOINT, record)
    _done(CHECKPOINT, as_json)


@app.command()
def export(params: Params = _PARAMS, as_json: options.Json = False) -> None:
    """Quantise, calibrate and set thresholds. Example: `textcnn stage export`"""
    settings = _settings(params)
    from textcnn.stages import export_stage

    export_stage(PREPARED, CHECKPOINT, settings, MODEL)
    _done(MODEL, as_json)


@app.command()
def evaluate(params: Params = _PARAMS, as_json: options.Json = False) -> None:
    """Measure on the test rows, and write the report. Example: `textcnn stage evaluate`"""
    settings = _settings(params)
    from textcnn.stages import evaluate_stage

    with progress_bars() as on_epoch:
        notes(evaluate_stage(PREPARED, MODEL, settings, REPORTS / "test", on_epoch).notes)
    _done(REPORTS / "test", as_json)


@app.command()
def drift(params: Params = _PARAMS, as_json: options.Json = False) -> None:
    """Test drift.path for drift. Example: `textcnn stage drift`"""
    settings = _settings(params)
    require_extra("monitor")
    from textcnn_monitoring.stage import drift_stage

    summary = drift_stage(MODEL, Path(settings.drift.path), settings, REPORTS / "drift/report.html")
    figures = {name: signal["value"] for name, signal in summary["signals"].items()}
    write_json(REPORTS / "drift/metrics.json", {"drift": summary["drift"], **figures})
    write_json(REPORTS / "drift/verdict.json", summary)
    notes([summary["verdict"]])
    _done(REPORTS / "drift", as_json)


@app.command()
def summary(as_json: options.Json = False) -> None:
    """Show the last run's results and what to try next. Example: `textcnn stage summary`"""
    import json

    from textcnn.data.dataset import read_dataset
    from textcnn.data.table import Source
    from textcnn.inference.classifier import Classifier

    metrics = json.loads((REPORTS / "test/metrics.json").read_bytes())
    if as_json:
        print_json(metrics)
        return
    ours = f"textcnn ({metrics['model_bytes'] / 1e6:.1f} MB)"
    rivals = {ours: metrics, "linear baseline (TF-IDF, SVM)": metrics["baseline"]}
    table(
        [f"on {metrics['rows']:,} test rows", "accuracy", "macro-F1"],
        (
            [name, percent(own["accuracy"]), percent(own["macro_f1"])]
            for name, own in rivals.items()
        ),
        numbers=(1, 2),
    )
    example = read_dataset(Source(PREPARED / "test.jsonl"), checked=True).texts[0]
    print_explanation(example, Classifier.load(MODEL).explain(example))
    out("What to try next, after `source .venv/bin/activate`:", "bold")
    for line in (
        f"open {REPORTS}/test/report.html in a browser",
        f'textcnn explain {MODEL} "湖人加时险胜火箭"',
        f"textcnn serve {MODEL}    (then open http://127.0.0.1:8080)",
        "textcnn train YOUR_FILE.xlsx -o yours.textcnn",
        "dvc exp run -S train.dropout=0.3",
    ):
        out(f"  {line}")
