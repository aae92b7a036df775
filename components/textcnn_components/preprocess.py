"""Read, audit and split the data."""

from kfp.dsl import Dataset, Input, Output

from textcnn_components.component import component


@component
def preprocess(data: Input[Dataset], settings: str, prepared: Output[Dataset]) -> None:
    from pathlib import Path

    from textcnn.settings import settings_from_json
    from textcnn.stages import prepare_stage
    from textcnn_components.sources import fetched

    chosen, revision = settings_from_json(settings), data.metadata["revision"]
    print(*prepare_stage(fetched(data.path), chosen, Path(prepared.path), revision), sep="\n")
