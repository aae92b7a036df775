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
    from pathlib import Path

    from textcnn.settings import settings_from_json
    from textcnn_components.events import step
    from textcnn_monitoring.models import Models
    from textcnn_monitoring.stage import Outputs, drift_stage
    from textcnn_serving.catalogue import load_model
    from textcnn_serving.storage import local_folder

    with step("watch"):
        classifier, registry = load_model(model_uri)
        models = Models(classifier, *([registry.find] if registry else []))
        traffic, workspace = local_folder(traffic_uri), local_folder(workspace_uri)
        summary = drift_stage(
            models, traffic, settings_from_json(settings), Outputs(Path(report.path), workspace), []
        )
        for name, reading in summary.newest.entry.signals.items():
            metrics.log_metric(name, reading.value)
        return summary.newest.entry.verdict
