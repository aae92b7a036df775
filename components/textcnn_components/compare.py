"""The gate: judge the new model against the registry's current one."""

from kfp.dsl import Artifact, Dataset, Input, Metrics, Model, Output

from textcnn_components.component import component


@component
def compare(
    prepared: Input[Dataset],
    data: Input[Dataset],
    model: Input[Model],
    metrics: Input[Metrics],
    settings: str,
    registry_uri: str,
    comparison: Output[Artifact],
) -> str:
    from pathlib import Path

    from textcnn import Classifier
    from textcnn.base.files import write_json
    from textcnn.settings import settings_from_json
    from textcnn.workflows.stages import compare_stage
    from textcnn_components import events
    from textcnn_components.run_inputs import with_gathered_files
    from textcnn_serving.registry import Registry

    with events.step("compare"):
        registry = Registry(registry_uri)
        current = registry.current()
        old = registry.load(current) if current else None
        chosen = with_gathered_files(settings_from_json(settings), Path(data.path))
        result = compare_stage(Path(prepared.path), old, Path(model.path), chosen, events.tell_of)
        if withdrawn := registry.why_withdrawn(Classifier.load(model.path)):
            result.verdict = "reject"
            result.reasons.insert(0, f"{withdrawn}.")
        write_json(Path(comparison.path), result.as_dict())
        comparison.metadata.update(
            verdict=result.verdict,
            macro_f1=result.new_macro_f1 or 0.0,
            reasons=result.reasons,
            old_version=current or "",
        )
        figures = {name: x for name, x in metrics.metadata.items() if isinstance(x, int | float)}
        events.result(verdict=result.verdict, reasons=result.reasons, metrics=figures)
        return result.verdict
