"""Scoring a large file in parallel shards."""

from typing import Any

from kfp import dsl

from textcnn_components.fetch import fetch
from textcnn_components.join import join
from textcnn_components.pin_model import pin_model
from textcnn_components.score import score
from textcnn_components.shard import shard
from textcnn_pipelines.cluster import CLAIM, Cluster


def build(cluster: Cluster) -> Any:
    def batch(
        data_uri: str,
        output_uri: str,
        model_uri: str = f"pvc://{CLAIM}/registry",
        data_repository: str = "",
        data_revision: str = "",
        text_column: str = "",
        sheet: str = "",
        shard_rows: int = 200_000,
    ) -> int:
        """Predict for every row of a file, and write the answers in its order."""
        model = cluster.storage_step(pin_model(model_uri=model_uri)).output
        data = cluster.storage_step(
            fetch(uri=data_uri, repository=data_repository, revision=data_revision)
        ).output
        cut = cluster.step(
            shard(data=data, text_column=text_column, sheet=sheet, shard_rows=shard_rows)
        )
        with dsl.ParallelFor(cut.outputs["Output"], parallelism=8) as name:
            scored = cluster.step(score(model=model, shards=cut.outputs["shards"], name=name))
        joined = join(
            model=model,
            data=data,
            scored=dsl.Collected(scored.output),
            text_column=text_column,
            sheet=sheet,
            output_uri=output_uri,
        )
        return cluster.storage_step(joined).output  # type: ignore[no-any-return]

    return dsl.pipeline(batch, name="textcnn-batch")
