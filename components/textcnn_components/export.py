"""Quantise, calibrate, and set thresholds."""

from kfp.dsl import Dataset, Input, Model, Output

from textcnn_components.component import component


@component
def export(
    prepared: Input[Dataset],
    checkpoint: Input[Model],
    settings: str,
    inheritance: str,
    model: Output[Model],
) -> None:
    import json
    from pathlib import Path

    from textcnn.labels.inheritance import Inheritance
    from textcnn.settings import changed_settings, settings_from_json
    from textcnn.workflows.stages import export_stage
    from textcnn_components.events import step, tell_of

    with step("export"):
        chosen = settings_from_json(settings)
        if (
            chosen.export.rules
        ):  # This pod cannot read the table, so its rules are in `inheritance`.
            chosen = changed_settings(chosen, export={"rules": None, "keep_rules": True})
        exported = export_stage(
            Path(prepared.path),
            Path(checkpoint.path),
            chosen,
            Inheritance.from_dict(json.loads(inheritance)),
            Path(model.path),
            tell_of,
        )
        model.metadata["version"] = exported.version
