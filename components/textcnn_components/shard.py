"""Cut a file's texts into shards."""

from kfp.dsl import Dataset, Input, Model, Output

from textcnn_components.component import component


@component
def shard(
    model: Input[Model],
    uri: str,
    repository: str,
    revision: str,
    text_column: str,
    sheet: str,
    separator: str,
    more_settings: dict,  # type: ignore[type-arg]
    shard_rows: int,
    shards: Output[Dataset],
) -> list[str]:
    from pathlib import Path

    from textcnn.settings import DataSettings
    from textcnn.workflows.sharding import write_shards
    from textcnn_components.events import step
    from textcnn_components.sources import Origin, borrowed

    with step("shard"):
        reading = DataSettings(
            text=text_column or None,
            sheet=sheet or None,
            separator=separator or None,
            **more_settings,
        )
        with borrowed(uri, Origin(repository, revision), reading, shares_options=True) as (
            source,
            _,
        ):
            return write_shards(Path(model.path), source, shard_rows, Path(shards.path))
