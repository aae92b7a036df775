"""Get the chosen columns of the data: from a DVC repository at a revision, or from a URI."""

from kfp.dsl import Dataset, Output

from textcnn_components.component import component


@component
def fetch(uri: str, repository: str, revision: str, settings: str, data: Output[Dataset]) -> None:
    from pathlib import Path

    from textcnn.settings import settings_from_json
    from textcnn.workflows.stages import extract_stage
    from textcnn_components.events import note, step
    from textcnn_components.sources import borrowed

    with step("fetch"):
        with borrowed(uri, repository, revision, settings_from_json(settings).data) as (
            source,
            content,
        ):
            note(extract_stage(source, content, Path(data.path)))
        data.metadata["revision"] = content
