"""Get the chosen columns of the data, and the files that settings name."""

from kfp.dsl import Dataset, Output

from textcnn_components.component import component


@component
def fetch(
    uri: str,
    repository: str,
    revision: str,
    settings: str,
    fingerprint: str,
    feedback_uri: str,
    feedback_until: float,
    data: Output[Dataset],
) -> None:
    from pathlib import Path

    from textcnn.errors import DataError
    from textcnn.settings import settings_from_json
    from textcnn_components.events import note, step
    from textcnn_components.run_inputs import FeedbackSoFar, gather
    from textcnn_components.sources import Origin

    with step("fetch"):
        origin = Origin(repository, revision)
        chosen = settings_from_json(settings)
        feedback = FeedbackSoFar(feedback_uri, feedback_until)
        fetched, notes = gather(uri, origin, chosen, Path(data.path), feedback)
        if fingerprint not in ("", fetched):  # The cache would file these rows under other ones.
            raise DataError(f"{uri} changed while the run was starting. Run it again.")
        note(notes)
