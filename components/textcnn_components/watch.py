"""Test traffic for drift, each window against the model that served it."""

from kfp.dsl import HTML, Metrics, Output

from textcnn_components.component import component


@component
def watch(
    model_uri: str,
    traffic_uri: str,
    workspace_uri: str,
    settings: str,
    metrics: Output[Metrics],
    report: Output[HTML],
) -> str:
    import os
    from pathlib import Path

    from textcnn.http.keys import NOTIFY_VARIABLE
    from textcnn.settings import settings_from_json
    from textcnn_components.events import note, result, step
    from textcnn_monitoring.models import Models
    from textcnn_monitoring.stage import Outputs, drift_stage
    from textcnn_serving.catalogue import load_model
    from textcnn_serving.storage import local_folder

    with step("watch"):
        classifier, registry = load_model(model_uri)
        models = Models(classifier)
        if registry:
            models = Models(classifier, registry.find, rollback=registry.pointer().rollback)
        urls = os.environ.get(NOTIFY_VARIABLE, "").split()
        outputs = Outputs(Path(report.path), local_folder(workspace_uri), notify=urls)
        remarks: list[str] = []
        chosen = settings_from_json(settings)
        summary = drift_stage(models, local_folder(traffic_uri), chosen, outputs, remarks)
        note(remarks)
        result(verdict=summary.health.said.en, health=summary.as_dict()["health"])
        summary.check_delivery()
        for name, reading in summary.present.signals.items():
            metrics.log_metric(name, reading.value)
        return summary.health.said.en
