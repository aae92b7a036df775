"""Reading a table of rules, in any form of file that data may have."""

import re

from textcnn.base import limits
from textcnn.data.side_tables.headed import open_headed, wrong_columns
from textcnn.data.source import Source
from textcnn.data.table import cell_text
from textcnn.errors import DataError
from textcnn.labels.names import label_key
from textcnn.labels.rules import Rule

_HEADINGS = {
    "contains": ("contains", "包含"),
    "equals": ("equals", "等于"),
    "label": ("label", "类别", "分类", "标签"),
    "decision": ("decision", "决定", "处理", "处理方式"),
}
_REVIEWS = {
    **dict.fromkeys(("review", "复核", "人工", "人工复核", "需人工复核", "转人工"), True),
    **dict.fromkeys(("", "accept", "通过", "自动通过"), False),
}
_LIKE_A_COLUMN = re.compile(
    r"contain|equal|label|decision|\breview\b|包含|等于|类别|分类|标签|复核"
)


def read_rules(source: Source) -> dict[int, Rule]:
    """Each rule, under its row's number."""
    with open_headed(source, _HEADINGS) as (table, places):
        if not (places.keys() & {"contains", "equals"} and places.keys() & {"label", "decision"}):
            needs = "one called contains or equals, and one called label or decision"
            raise wrong_columns(source, table, f"A table of rules needs {needs}.")
        rules = {}
        others = set(range(len(table.columns))) - set(places.values())
        for row in table.rows:
            for at in others:
                _check_unused(table.columns[at], cell_text(row.cells[at]).strip(), source)
            cells = dict.fromkeys(_HEADINGS, "") | {
                role: cell_text(row.cells[at]).strip() for role, at in places.items()
            }
            if any(cells.values()):
                rules[row.number] = _rule(cells, f"Row {row.number} of {source.name}")
            if len(rules) > limits.RULES:
                raise DataError(f"{source.name} is past the limit of {limits.RULES:,} rules.")
    return rules


def _check_unused(column: str, cell: str, source: Source) -> None:
    """Other columns may hold remarks. One that looks meant to count must not be passed over."""
    is_meant = _LIKE_A_COLUMN.search(column.casefold()) or _REVIEWS.get(label_key(cell[:20]))
    if cell and is_meant:
        raise DataError(
            f"The column '{column}' of {source.name} would be ignored. A table of rules has at "
            "most one column each of contains, equals, label and decision. Rename it, or delete it."
        )


def _rule(cells: dict[str, str], place: str) -> Rule:
    phrase = cells["contains"] or cells["equals"]
    review = _REVIEWS.get(label_key(cells["decision"]))
    if bool(cells["contains"]) == bool(cells["equals"]):
        raise DataError(f"{place} must have a phrase under contains or under equals, and not both.")
    if len(phrase) > limits.RULE_CHARACTERS:
        raise DataError(
            f"{place} has a phrase of over {limits.RULE_CHARACTERS} characters. Shorten it."
        )
    if re.search(r"\S\s*[、\n]\s*\S", cells["contains"]):
        raise DataError(f"{place} seems to list several phrases. Write one on each row.")
    if review is None:
        raise DataError(
            f"{place} has the decision '{cells['decision'][:40]}'. Write review or 复核, or leave "
            "it empty."
        )
    if not (review or cells["label"]):
        raise DataError(f"{place} must have a label, or the decision review, or both.")
    return Rule(
        phrase.encode("utf-8", "replace").decode(),
        bool(cells["equals"]),
        cells["label"] or None,
        review,
    )
