"""Reading a table of rules, in any form of file that data may have."""

import dataclasses

from textcnn.base import limits
from textcnn.data.reader import open_rows
from textcnn.data.table import Source, cell_text
from textcnn.errors import DataError
from textcnn.labels.names import label_key
from textcnn.labels.rules import Rule

_COLUMNS = {
    "contains": ("contains", "包含"),
    "equals": ("equals", "等于"),
    "label": ("label", "类别", "分类", "标签"),
    "decision": ("decision", "决定", "处理"),
}
_REVIEWS = {"": False, "accept": False, "通过": False, "review": True, "复核": True, "人工": True}


def read_rules(source: Source) -> dict[int, Rule]:
    """Each rule, under its row's number."""
    headers = [name for names in _COLUMNS.values() for name in names]
    with open_rows(dataclasses.replace(source, text=headers)) as table:
        keys = list(map(label_key, table.columns))
        places = {
            role: at
            for role, names in _COLUMNS.items()
            for at, key in enumerate(keys)
            if key in names
        }
        if not (places.keys() & {"contains", "equals"} and places.keys() & {"label", "decision"}):
            raise DataError(
                f"{source.name} has the columns {', '.join(table.columns[:10])}. A table of rules "
                "needs one called contains or equals, and one called label or decision."
            )
        rules = {}
        for row in table.rows:
            cells = dict.fromkeys(_COLUMNS, "") | {
                role: cell_text(row.cells[at]).strip() for role, at in places.items()
            }
            if any(cells.values()):
                rules[row.number] = _rule(cells, f"Row {row.number} of {source.name}")
            if len(rules) > limits.RULES:
                raise DataError(f"{source.name} is past the limit of {limits.RULES:,} rules.")
    return rules


def _rule(cells: dict[str, str], place: str) -> Rule:
    phrase, review = (
        cells["contains"] or cells["equals"],
        _REVIEWS.get(label_key(cells["decision"])),
    )
    if bool(cells["contains"]) == bool(cells["equals"]):
        raise DataError(f"{place} must have a phrase under contains or under equals, and not both.")
    if len(phrase) > limits.RULE_CHARACTERS:
        raise DataError(
            f"{place} has a phrase of over {limits.RULE_CHARACTERS} characters. Shorten it."
        )
    if review is None or not (review or cells["label"]):
        raise DataError(f"{place} must have a label, or the decision review, or both.")
    return Rule(
        phrase.encode("utf-8", "replace").decode(),
        bool(cells["equals"]),
        cells["label"] or None,
        review,
    )
