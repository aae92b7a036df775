"""Put the shards' answers beside the original rows, in order."""

from kfp.dsl import Dataset, Input, Model

from textcnn_components.component import component


@component
def join(
    model: Input[Model],
    shards: Input[Dataset],
    scored: Input[list[Dataset]],
    uri: str,
    repository: str,
    revision: str,
    text_column: str,
    sheet: str,
    separator: str,
    more_settings: dict,  # type: ignore[type-arg]
    output_uri: str,
) -> int:
    from pathlib import Path

    from textcnn.base.file_kinds import FileKind
    from textcnn.settings import DataSettings
    from textcnn.workflows.sharding import join_shards
    from textcnn_components.events import note, result, step
    from textcnn_components.sources import Origin, borrowed
    from textcnn_serving import storage

    with step("join"):
        reading = DataSettings(
            text=text_column or None,
            sheet=sheet or None,
            separator=separator or None,
            **more_settings,
        )
        with (
            borrowed(uri, Origin(repository, revision), reading, shares_options=True) as (
                source,
                _,
            ),
            storage.output_path(output_uri, FileKind.TABLE, uri) as output,
        ):
            folders = [Path(part.path) for part in scored]
            joined = join_shards(Path(model.path), source, Path(shards.path), folders, output)
        note(joined.notes)
        result(rows=joined.rows)
        return joined.rows
