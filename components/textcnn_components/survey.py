"""Say what the run's inputs hold now. The steps after this are cached by its answers."""

from typing import NamedTuple

from textcnn_components.component import component


@component
def survey(
    uri: str, repository: str, revision: str, settings: str, feedback_uri: str, registry_uri: str
) -> NamedTuple("Outputs", [("fingerprint", str), ("inheritance", str), ("feedback_until", float)]):  # type: ignore[valid-type]
    import json
    import tempfile
    from pathlib import Path

    from textcnn.data.side_tables.rules import read_rules
    from textcnn.data.source import Source
    from textcnn.labels.inheritance import Inheritance
    from textcnn.settings import settings_from_json
    from textcnn_components.events import step
    from textcnn_components.run_inputs import FeedbackSoFar, gather
    from textcnn_components.sources import Origin
    from textcnn_serving.registry import Registry

    with step("survey"), tempfile.TemporaryDirectory(prefix="textcnn-") as folder:
        origin = Origin(repository, revision)
        chosen = settings_from_json(settings)
        feedback = FeedbackSoFar.in_log(feedback_uri)
        fingerprint, _ = gather(uri, origin, chosen, Path(folder), feedback)
        inheritance = Registry(registry_uri).inheritance()
        if chosen.export.rules:
            table, _ = origin.copy(chosen.export.rules, Path(folder, "rules"))
            inheritance = Inheritance(
                inheritance.targets, tuple(read_rules(Source(table, title=table.name)).values())
            )
        return fingerprint, json.dumps(inheritance.as_dict(), ensure_ascii=False), feedback.until
