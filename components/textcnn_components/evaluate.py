"""Measure the exported model on the test rows."""

from kfp.dsl import HTML, ClassificationMetrics, Dataset, Input, Metrics, Model, Output

from textcnn_components.component import component


@component
def evaluate(
    prepared: Input[Dataset],
    data: Input[Dataset],
    model: Input[Model],
    settings: str,
    metrics: Output[Metrics],
    confusion: Output[ClassificationMetrics],
    report: Output[HTML],
) -> None:
    import tempfile
    from pathlib import Path

    from textcnn.base.files import write_bytes
    from textcnn.evaluation.evaluate_outcome import Evaluation
    from textcnn.settings import settings_from_json
    from textcnn.workflows.stages import evaluate_stage
    from textcnn_components.events import note, step
    from textcnn_components.run_inputs import with_gathered_files

    with step("evaluate"):
        chosen = with_gathered_files(settings_from_json(settings), Path(data.path))
        with tempfile.TemporaryDirectory() as folder:
            result = evaluate_stage(
                Path(prepared.path), Path(model.path), chosen, Path(folder), print
            )
            write_bytes(Path(report.path), Path(folder, "report.html").read_bytes())
        figures = result.headline()
        figures |= {
            f"baseline_{name}": value for name, value in figures.get("baseline", {}).items()
        }
        for name, value in figures.items():
            if isinstance(value, int | float):
                metrics.log_metric(name, value)
        note(result.notes)
        if isinstance(result, Evaluation):
            labels = result.metrics.labels
            matrix = result.metrics.confusion
            confusion.log_confusion_matrix(
                [*labels, "(no label)"], [*matrix, [0] * (len(labels) + 1)]
            )
