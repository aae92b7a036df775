"""The stages as `dvc.yaml` runs them. The paths here are the ones that it declares."""

import json
from pathlib import Path
from typing import Any

import textcnn_monitoring
from textcnn.base.display import Block, Grid, Line, percent
from textcnn.base.files import write_json, write_text
from textcnn.base.progress import Epoch, Event, Note, OnProgress, tell
from textcnn.inference.classifier import Classifier
from textcnn.settings import DataSettings, Settings
from textcnn.workflows import stages
from textcnn.workflows.demo import CREDIT, fetch_demo
from textcnn.workflows.fingerprints import (
    FILE_SETTINGS,
    code_fingerprint,
    content_hash,
    named_file_hashes,
)
from textcnn.workflows.prepared import Prepared
from textcnn_pipelines.inherited import NOTED, settle_inheritance
from textcnn_serving.registry import Registry

DEMO = Path(DataSettings().path)
PREPARED = Path("data/prepared")
CHECKPOINT = Path("models/checkpoint.safetensors")
MODEL = Path("models/model.textcnn")
TRAINING_REPORTS = Path("reports/training")
TEST_REPORTS = Path("reports/test")
DRIFT_REPORTS = Path("reports/drift")
INPUTS = Path("data/inputs")


def use_data(params: Path, data: Path) -> None:
    from dvc.utils.serialize import modify_yaml

    data.stat()
    with modify_yaml(str(params)) as values:  # DVC's own editor, which keeps comments.
        values["data"]["path"] = data.as_posix()


def data(settings: Settings, on_progress: OnProgress) -> Path:
    if Path(settings.data.path) == DEMO:
        fetch_demo(DEMO)
        on_progress(Note(CREDIT))
    else:
        write_text(DEMO, "")  # DVC wants its output, but your own data needs no network.
    return DEMO


def inputs(settings: Settings, on_progress: OnProgress) -> Path:
    write_json(INPUTS / "code.json", code_fingerprint([Path(textcnn_monitoring.__file__).parent]))
    for stage in FILE_SETTINGS:
        write_json(INPUTS / f"{stage}.json", named_file_hashes(settings, stage))
    inheritance = settle_inheritance(settings, on_progress)
    table = {"table": content_hash(Path(settings.export.rules))} if settings.export.rules else {}
    write_json(NOTED, {"legacy": inheritance.as_dict(), **table})
    return INPUTS


def prepare(settings: Settings, on_progress: OnProgress) -> Path:
    tell(on_progress, stages.prepare_stage(Path(settings.data.path), settings, PREPARED))
    return PREPARED


def train(settings: Settings, on_progress: OnProgress) -> Path:
    from dvclive import Live

    with Live(str(TRAINING_REPORTS), dvcyaml=False, save_dvc_exp=False) as live:

        def record(event: Event) -> None:
            on_progress(event)
            if isinstance(event, Epoch) and event.phase == "training":
                live.step = event.number
                for name in ("train_loss", "validation_loss", "validation_accuracy"):
                    live.log_metric(name, getattr(event, name))

        stages.train_stage(PREPARED, settings, CHECKPOINT, record)
    return CHECKPOINT


def export(settings: Settings, on_progress: OnProgress) -> Path:
    inheritance = settle_inheritance(settings, on_progress)
    stages.export_stage(PREPARED, CHECKPOINT, settings, inheritance, MODEL, on_progress)
    return MODEL


def evaluate(settings: Settings, on_progress: OnProgress) -> Path:
    result = stages.evaluate_stage(PREPARED, MODEL, settings, TEST_REPORTS, on_progress)
    figures = f"accuracy {percent(result.accuracy)}, macro-F1 {percent(result.macro_f1)}"
    headline = result.headline()
    summary = f"On {headline['rows']:,} test rows: {figures}. {_automated(headline)}"
    places = f"The model is {MODEL}, and the report is {TEST_REPORTS / 'report.html'}"
    tell(on_progress, [*result.notes, summary, places])
    return TEST_REPORTS


def _automated(metrics: dict[str, Any]) -> str:
    figures = metrics.get("automation", {})
    share, precision = (percent(figures.get(name)) for name in ("share", "precision"))
    return f"{share} are automated, and {precision} of those are right." if figures else ""


def drift(settings: Settings, on_progress: OnProgress) -> Path:
    from textcnn_monitoring.models import Models
    from textcnn_monitoring.stage import Outputs, drift_stage

    models = Models(Classifier.load(MODEL), Registry(settings.gate.registry).find)
    summary = drift_stage(
        models, Path(settings.drift.path), settings, Outputs(DRIFT_REPORTS / "report.html"), []
    )
    figures = {name: reading.value for name, reading in summary.present.signals.items()}
    write_json(DRIFT_REPORTS / "metrics.json", {"drift": summary.drift, **figures})
    write_json(DRIFT_REPORTS / "verdict.json", summary.as_dict())
    on_progress(Note(summary.health.said.en))
    return DRIFT_REPORTS


class LastRun:
    """The results that the stages left, and what to try next."""

    def as_dict(self) -> dict[str, Any]:
        metrics: dict[str, Any] = json.loads((TEST_REPORTS / "metrics.json").read_bytes())
        return metrics

    def blocks(self) -> list[Block]:
        metrics = self.as_dict()
        ours = f"textcnn ({metrics['model_bytes'] / 1e6:.1f} MB)"
        rivals = {ours: metrics, "linear baseline (TF-IDF, SVM)": metrics.get("baseline")}
        scores = [
            (name, percent(x["accuracy"]), percent(x["macro_f1"]))
            for name, x in rivals.items()
            if x
        ]
        example = Prepared.read(PREPARED).test.texts[0]
        suggestions = (
            f"open {TEST_REPORTS}/report.html in a browser",
            f'textcnn explain {MODEL} "湖人加时险胜火箭"',
            f"textcnn serve {MODEL}    (then open http://127.0.0.1:8080)",
            "textcnn train YOUR_FILE.xlsx -o yours.textcnn",
            "textcnn init ../yours --data YOUR_FILE.xlsx",
        )
        return [
            Grid([f"on {metrics['rows']:,} test rows", "accuracy", "macro-F1"], scores, [1, 2]),
            Line(_automated(metrics)),
            *Classifier.load(MODEL).explain(example).blocks(),
            Line("What to try next, after `source .venv/bin/activate`:", "heading"),
            *(Line(f"  {line}") for line in suggestions),
        ]
