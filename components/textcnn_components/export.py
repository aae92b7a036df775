"""Quantise, calibrate, and set thresholds."""

from kfp.dsl import Dataset, Input, Model, Output

from textcnn_components.component import component


@component
def export(
    prepared: Input[Dataset], checkpoint: Input[Model], settings: str, model: Output[Model]
) -> None:
    from pathlib import Path

    from textcnn.settings import settings_from_json
    from textcnn.workflows.stages import export_stage
    from textcnn_components.events import step

    with step("export"):
        chosen = settings_from_json(settings)
        exported = export_stage(
            Path(prepared.path), Path(checkpoint.path), chosen, Path(model.path)
        )
        model.metadata["version"] = exported.version
