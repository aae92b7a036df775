"""Test recent traffic for drift, and add it to the dashboard."""

from kfp.dsl import HTML, Input, Metrics, Model, Output

from textcnn_components.component import component


@component
def watch(
    model: Input[Model],
    traffic_uri: str,
    workspace_uri: str,
    settings: str,
    metrics: Output[Metrics],
    report: Output[HTML],
) -> str:
    from pathlib import Path

    from textcnn.settings import settings_from_json
    from textcnn_components.events import step
    from textcnn_monitoring.stage import drift_stage
    from textcnn_serving.storage import mounted

    with step("watch"):
        traffic, workspace = Path(mounted(traffic_uri)), Path(mounted(workspace_uri))
        summary = drift_stage(
            Path(model.path), traffic, settings_from_json(settings), Path(report.path), workspace
        )
        for name, signal in summary["signals"].items():
            metrics.log_metric(name, signal["value"])
        return str(summary["verdict"])
