"""Quantise, calibrate, and set thresholds."""

from kfp.dsl import Dataset, Input, Model, Output

from textcnn_components.component import component


@component
def export(
    prepared: Input[Dataset],
    checkpoint: Input[Model],
    settings: str,
    targets: str,
    model: Output[Model],
) -> None:
    import json
    from pathlib import Path

    from textcnn.labels.policy import Targets
    from textcnn.settings import settings_from_json
    from textcnn.workflows.stages import export_stage
    from textcnn_components.events import step, tell_of

    with step("export"):
        chosen = settings_from_json(settings)
        exported = export_stage(
            Path(prepared.path),
            Path(checkpoint.path),
            chosen,
            Targets(**json.loads(targets)),
            Path(model.path),
            tell_of,
        )
        model.metadata["version"] = exported.version
