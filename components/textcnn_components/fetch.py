"""Get the data: a path in a DVC repository at a revision, or a URI."""

from kfp.dsl import Dataset, Output

from textcnn_components.component import component


@component
def fetch(uri: str, repository: str, revision: str, data: Output[Dataset]) -> None:
    from pathlib import Path

    from textcnn_components.sources import fetch_data

    data.metadata["revision"] = fetch_data(uri, repository, revision, Path(data.path))
