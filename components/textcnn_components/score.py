"""Predict for one shard."""

from kfp.dsl import Dataset, Input, Model, Output

from textcnn_components.component import component


@component
def score(model: Input[Model], shards: Input[Dataset], name: str, scored: Output[Dataset]) -> None:
    from pathlib import Path

    from textcnn.workflows.sharding import score_shard
    from textcnn_components.events import step

    with step("score"):
        score_shard(Path(model.path), Path(shards.path, name), Path(scored.path))
