"""Recording a training run in MLflow, if MLFLOW_TRACKING_URI is set. It can never fail the run."""

import os
import re
import threading
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from textcnn.base.display import as_page
from textcnn.base.progress import Note, OnProgress
from textcnn.export.mlflow_model import imported_mlflow
from textcnn.inference.classifier import Classifier

_MOST_SECONDS = 30
_QUICK_AND_QUIET = {
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "1",
    "MLFLOW_HTTP_REQUEST_TIMEOUT": "10",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
}


def track(
    model: Classifier,
    on_progress: OnProgress,
    test_figures: Mapping[str, Any] | None = None,
    report: Path | None = None,
) -> None:
    """Without a `report` on test rows, the model's own summary is logged."""
    if not os.environ.get("MLFLOW_TRACKING_URI"):
        return
    outcome = f"MLflow did not answer in {_MOST_SECONDS} seconds, so the run may not be logged."

    def work() -> None:
        nonlocal outcome
        try:
            outcome = f"Logged to MLflow as run {_logged(model, test_figures or {}, report)}."
        except Exception as error:
            cause = _without_secrets(str(error) or type(error).__name__)[:700]
            outcome = f"The model is fine, but is not logged at MLFLOW_TRACKING_URI: {cause}"

    thread = threading.Thread(target=work, daemon=True)
    thread.start()
    thread.join(_MOST_SECONDS)
    on_progress(Note(outcome))


def _without_secrets(message: str) -> str:
    """MLflow's errors quote the address, which can hold a password or a token."""
    address = os.environ["MLFLOW_TRACKING_URI"]
    secrets = [
        *re.findall(r"://(.+)@", address),
        *re.findall(r"://[^:@]*:(.+)@", address),
        *re.findall(r"[?&][^=&]*=([^&]+)", address),
        *(os.environ.get(f"MLFLOW_TRACKING_{name}", "") for name in ("PASSWORD", "TOKEN")),
    ]
    for secret in filter(None, secrets):
        message = message.replace(secret, "***").replace(unquote(secret), "***")
    return message


def _logged(model: Classifier, test_figures: Mapping[str, Any], report: Path | None) -> str:
    for name, value in _QUICK_AND_QUIET.items():
        os.environ.setdefault(name, value)
    mlflow = imported_mlflow()
    client = mlflow.MlflowClient()
    provenance = model.file.record.provenance
    figures = {
        "model_bytes": len(model.to_bytes()),
        **{f"validation_{name}": x for name, x in vars(provenance.validation).items()},
        **{f"test_{name}": x for name, x in test_figures.items()},
    }
    tags = {"model_version": model.version, "data_hash": provenance.origin.data_hash}
    run = client.create_run(_experiment(client), tags=tags, run_name=model.version).info
    entities = mlflow.entities
    client.log_batch(
        run.run_id,
        [
            entities.Metric(name, value, run.start_time, 0)
            for name, value in figures.items()
            if isinstance(value, int | float)
        ],
        [entities.Param(f"train.{x}", str(y)) for x, y in provenance.origin.parameters.items()],
    )
    page = (
        report.read_text("utf-8") if report else as_page([*model.blocks(), *model.info().blocks()])
    )
    client.log_text(run.run_id, page, "report.html")
    client.set_terminated(run.run_id)
    return str(run.run_id)


def _experiment(client: Any) -> str:
    if chosen := os.environ.get("MLFLOW_EXPERIMENT_ID"):
        return chosen
    name = os.environ.get("MLFLOW_EXPERIMENT_NAME") or "textcnn"
    found = client.get_experiment_by_name(name)
    return str(found.experiment_id if found else client.create_experiment(name))
