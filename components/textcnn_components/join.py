"""Put the shards' answers beside the original rows, in order."""

from kfp.dsl import Dataset, Input, Model

from textcnn_components.component import component


@component
def join(
    model: Input[Model],
    data: Input[Dataset],
    scored: Input[list[Dataset]],
    text_column: str,
    sheet: str,
    output_uri: str,
) -> int:
    import tempfile
    from pathlib import Path

    from textcnn.data.table import Source
    from textcnn.sharding import join_shards
    from textcnn_components.sources import fetched
    from textcnn_serving import storage

    source = Source(fetched(data.path), text=text_column or None, sheet=sheet or None)
    with tempfile.TemporaryDirectory() as folder:
        joined = Path(folder, Path(output_uri).name)
        counts = join_shards(Path(model.path), source, (Path(own.path) for own in scored), joined)
        storage.upload(joined, output_uri)
    return counts["rows"]
