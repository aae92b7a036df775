"""Scoring a large file in parallel shards."""

from typing import Any

from kfp import dsl

from textcnn_components.join import join
from textcnn_components.pin_model import pin_model
from textcnn_components.score import score
from textcnn_components.shard import shard
from textcnn_pipelines.cluster import Cluster


def build(cluster: Cluster) -> Any:
    def batch(
        data_uri: str,
        output_uri: str,
        model_uri: str = cluster.places.on_volume("registry"),
        data_repository: str = "",
        data_revision: str = "",
        text_column: str = "",
        sheet: str = "",
        shard_rows: int = 200_000,
        separator: str = "",
        more_data_settings: dict = {},  # type: ignore[type-arg]  # noqa: B006
    ) -> int:
        """Predict for every row of a file, and write the answers in its order."""
        model = cluster.storage_step(pin_model(model_uri=model_uri)).output
        # The first and the last step each read the file, so that no artifact holds all of it.
        source = {
            "uri": data_uri,
            "repository": data_repository,
            "revision": data_revision,
            "text_column": text_column,
            "sheet": sheet,
            "separator": separator,
            "more_settings": more_data_settings,
        }
        cut = cluster.storage_step(shard(model=model, **source, shard_rows=shard_rows))
        with dsl.ParallelFor(cut.outputs["Output"], parallelism=8) as name:
            scored = cluster.step(score(model=model, shards=cut.outputs["shards"], name=name))
        joined = join(
            model=model,
            shards=cut.outputs["shards"],
            scored=dsl.Collected(scored.output),
            output_uri=output_uri,
            **source,
        )
        return cluster.storage_step(joined).output  # type: ignore[no-any-return]

    return dsl.pipeline(batch, name=cluster.places.of("batch"))
