"""The records of labelling and fine-tuning tools, as plain records with a text and a label."""

import functools
import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from textcnn.data.column_names import name_rank
from textcnn.data.label_cells import chosen_in
from textcnn.data.table import cell_text

Object = dict[str, Any]
_THREADS = ("messages", "conversations")
_SPEAKERS = {"user": "text", "human": "text", "assistant": "label", "gpt": "label"}


def flattener(records: Iterator[Any]) -> Callable[[Any], Object]:
    """What turns each of `records` into its cells."""
    first: Any = next(records, None)
    tasks = filter(_is_task, itertools.chain([first], records)) if _is_task(first) else ()
    questions = (name for task in tasks for x in _annotations(task) for name, _ in _choices(x))
    return functools.partial(_flat, questions=list(dict.fromkeys(questions)))


def _flat(record: Any, questions: Sequence[str]) -> Object:
    if not isinstance(record, dict):
        return {"text": record}
    if _is_task(record):  # If a project asks several questions, each gets a column.
        asked = {name: name for name in questions} if len(questions) > 1 else {"label": None}
        labels = {column: _agreed(record, question) for column, question in asked.items()}
        return {"id": record.get("id"), **record["data"], **labels}
    if "answer" in record and "accept" in record:  # the choices that Prodigy's user made
        return record | {"label": record.get("label", record["accept"])}
    if not (said := _last_exchange(record)):
        return record
    # A ticket that comes with its thread has a text and a class of its own.
    own = [key for key in record if key not in _THREADS]
    has = {role for role in said for key in own if name_rank(key, role, whole=True) in (0, 1)}
    return {role: x for role, x in said.items() if not has & {role, "text"}} | record


def _last_exchange(chat: Object) -> Object:
    """The user's last turn as the text, and the answer to that as the label."""
    said: Object = {}
    for turn in objects(chat.get("messages", chat.get("conversations"))):
        content = turn.get("content", turn.get("value"))
        if parts := objects(content):
            content = "".join(cell_text(part.get("text")) for part in parts)
        column = _SPEAKERS.get(cell_text(turn.get("role", turn.get("from"))))
        if column == "text":
            said = {"text": content, "label": None}
        elif column:
            said[column] = content
    return said


def _is_task(record: Any) -> bool:
    """Whether it is one of Label Studio's."""
    is_object = isinstance(record, dict) and isinstance(record.get("data"), dict)
    return is_object and isinstance(record.get("annotations"), list)


def _agreed(task: Object, question: str | None) -> list[str] | None:
    """None if nobody has answered, or if the answers differ. That is not the same as no label."""
    answers = {
        tuple(sorted({label for name, label in _choices(annotation) if question in (None, name)}))
        for annotation in _annotations(task)
    }
    answers = answers - {()} or answers
    return list(answers.pop()) if len(answers) == 1 else None


def _annotations(task: Object) -> list[Object]:
    given = [x for x in objects(task["annotations"]) if not x.get("was_cancelled")]
    return [x for x in given if x.get("ground_truth")] or given


def _choices(annotation: Object) -> Iterator[tuple[str, str]]:
    """Each chosen label, after the name of its question."""
    for result in objects(annotation.get("result")):
        for value in objects([result.get("value")]):
            name = cell_text(result.get("from_name"))
            yield from ((name, cell_text(label)) for label in chosen_in(value) or ())


def objects(values: Any) -> list[Object]:
    return [value for value in values if isinstance(value, dict)] if type(values) is list else []
