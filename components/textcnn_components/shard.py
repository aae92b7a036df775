"""Cut a file's texts into shards."""

from kfp.dsl import Dataset, Input, Output

from textcnn_components.component import component


@component
def shard(
    data: Input[Dataset], text_column: str, sheet: str, shard_rows: int, shards: Output[Dataset]
) -> list[str]:
    from pathlib import Path

    from textcnn.data.table import Source
    from textcnn.sharding import write_shards
    from textcnn_components.sources import fetched

    source = Source(fetched(data.path), text=text_column or None, sheet=sheet or None)
    return write_shards(source, shard_rows, Path(shards.path))
