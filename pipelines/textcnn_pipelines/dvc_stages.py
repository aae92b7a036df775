"""The stages as `dvc.yaml` runs them. The paths here are the ones that it declares."""

import json
from pathlib import Path
from typing import Any

from textcnn.base.display import Block, Grid, Line, percent
from textcnn.base.files import write_json, write_text
from textcnn.base.progress import Epoch, Event, Note, OnProgress, tell
from textcnn.inference.classifier import Classifier
from textcnn.settings import DataSettings, Settings
from textcnn.workflows import stages
from textcnn.workflows.demo import CREDIT, fetch_demo

DEMO, PREPARED = Path(DataSettings().path), Path("data/prepared")
CHECKPOINT, MODEL = Path("models/checkpoint.safetensors"), Path("models/model.textcnn")
TRAINING_REPORTS, TEST_REPORTS = Path("reports/training"), Path("reports/test")
DRIFT_REPORTS = Path("reports/drift")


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
    stages.export_stage(PREPARED, CHECKPOINT, settings, MODEL)
    return MODEL


def evaluate(settings: Settings, on_progress: OnProgress) -> Path:
    tell(
        on_progress,
        stages.evaluate_stage(PREPARED, MODEL, settings, TEST_REPORTS, on_progress).notes,
    )
    return TEST_REPORTS


def drift(settings: Settings, on_progress: OnProgress) -> Path:
    from textcnn_monitoring.stage import drift_stage

    summary = drift_stage(MODEL, Path(settings.drift.path), settings, DRIFT_REPORTS / "report.html")
    figures = {name: signal["value"] for name, signal in summary["signals"].items()}
    write_json(DRIFT_REPORTS / "metrics.json", {"drift": summary["drift"], **figures})
    write_json(DRIFT_REPORTS / "verdict.json", summary)
    on_progress(Note(summary["verdict"]))
    return DRIFT_REPORTS


class LastRun:
    """The results that the stages left, and what to try next."""

    def as_dict(self) -> dict[str, Any]:
        metrics: dict[str, Any] = json.loads((TEST_REPORTS / "metrics.json").read_bytes())
        return metrics

    def blocks(self) -> list[Block]:
        metrics = self.as_dict()
        ours = f"textcnn ({metrics['model_bytes'] / 1e6:.1f} MB)"
        rivals = {ours: metrics, "linear baseline (TF-IDF, SVM)": metrics["baseline"]}
        scores = [(n, percent(x["accuracy"]), percent(x["macro_f1"])) for n, x in rivals.items()]
        example = stages.read_prepared(PREPARED, stages.TEST).texts[0]
        suggestions = (
            f"open {TEST_REPORTS}/report.html in a browser",
            f'textcnn explain {MODEL} "湖人加时险胜火箭"',
            f"textcnn serve {MODEL}    (then open http://127.0.0.1:8080)",
            "textcnn train YOUR_FILE.xlsx -o yours.textcnn",
            "textcnn init ../yours --data YOUR_FILE.xlsx",
        )
        return [
            Grid([f"on {metrics['rows']:,} test rows", "accuracy", "macro-F1"], scores, [1, 2]),
            *Classifier.load(MODEL).explain(example).blocks(),
            Line("What to try next, after `source .venv/bin/activate`:", "heading"),
            *(Line(f"  {line}") for line in suggestions),
        ]
