"""Audit and split the rows."""

from kfp.dsl import Dataset, Input, Output

from textcnn_components.component import component


@component
def preprocess(data: Input[Dataset], settings: str, prepared: Output[Dataset]) -> None:
    from pathlib import Path

    from textcnn.settings import settings_from_json
    from textcnn.workflows.stages import split_stage
    from textcnn_components.events import note, step

    with step("preprocess"):
        note(split_stage(Path(data.path), settings_from_json(settings), Path(prepared.path)))
