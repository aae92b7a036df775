"""Train both heads."""

from kfp.dsl import Dataset, Input, Model, Output

from textcnn_components.component import component


@component
def train(
    prepared: Input[Dataset],
    data: Input[Dataset],
    settings: str,
    gpu_count: str,
    checkpoint: Output[Model],
) -> None:
    from pathlib import Path

    from textcnn.settings import settings_from_json
    from textcnn.workflows.stages import train_stage
    from textcnn_components.events import step
    from textcnn_components.run_inputs import with_gathered_files

    with step("train"):
        chosen = with_gathered_files(settings_from_json(settings), Path(data.path))
        if gpu_count != "0":  # Fail, rather than hold a GPU and train beside it on the CPU.
            chosen = chosen.model_copy(
                update={"train": chosen.train.model_copy(update={"device": "cuda"})}
            )
        train_stage(Path(prepared.path), chosen, Path(checkpoint.path), print)
