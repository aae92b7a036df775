"""Label Studio's JSON export. If a project asks several questions, each gets a column."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from textcnn.data.label_cells import DISPUTED, chosen_in
from textcnn.data.table import cell_text

Object = dict[str, Any]


def is_task(record: Any) -> bool:
    return (
        isinstance(record, dict)
        and isinstance(record.get("data"), dict)
        and isinstance(record.get("annotations"), list)
    )


def questions_in(records: Iterable[Any]) -> list[str]:
    """The names of the controls whose choices the annotations hold."""
    annotations = (x for task in records if is_task(task) for x in _annotations(task))
    return list(dict.fromkeys(name for x in annotations for name, _ in _choices(x)))


def task_cells(task: Object, questions: Sequence[str]) -> Object:
    asked = {name: name for name in questions} if len(questions) > 1 else {"label": None}
    labels = {column: _label(task, question) for column, question in asked.items()}
    return {"id": task.get("id"), **task["data"], **labels}


def _label(task: Object, question: str | None) -> Object | list[str] | None:
    """A task that nobody has annotated is not labelled, which differs from having no label."""
    answers = sorted({
        tuple(sorted({label for name, label in _choices(annotation) if question in (None, name)}))
        for annotation in _annotations(task)
    })  # fmt: skip
    answers = [answer for answer in answers if answer] or answers
    return {DISPUTED: answers} if len(answers) > 1 else list(answers[0]) if answers else None


def _annotations(task: Object) -> list[Object]:
    return [x for x in _objects(task["annotations"]) if not x.get("was_cancelled")]


def _choices(annotation: Object) -> Iterator[tuple[str, str]]:
    """Each chosen label, after the name of its question."""
    for result in _objects(annotation.get("result")):
        for value in _objects([result.get("value")]):
            name = cell_text(result.get("from_name"))
            yield from ((name, cell_text(label)) for label in chosen_in(value) or ())


def _objects(values: Any) -> list[Object]:
    return [value for value in values if isinstance(value, dict)] if type(values) is list else []
