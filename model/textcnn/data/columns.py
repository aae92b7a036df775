"""Deciding which column holds the text and which the label."""

import re
import unicodedata
from collections.abc import Sequence
from typing import Literal, NamedTuple

from textcnn.data.label_columns import flag_columns, level_columns
from textcnn.data.origins import PREDICTED_LABEL, is_origin_column
from textcnn.data.table import Row, Source, Table, cell_text
from textcnn.errors import DataError
from textcnn.labels.names import label_key

Role = Literal["text", "label", "time"]

# For each role: its own name, then usual names, then names that count only if nothing else does.
_NAMES = {
    "text": (
        "text",
        "sentence content comment review message msg body query question utterance description "
        "feedback tweet title headline subject document 文本 内容 评论 句子 问题 描述 反馈 正文 "
        "标题 留言 问句 语句 意见 消息 內容 評論 問題 反饋 標題 意見 訊息",
        "input data line log doc post phrase summary sentence1 texta 评价 摘要 详情 日志 評價",
    ),
    "label": (
        "label",
        "category categories class intent sentiment tag target emotion topic polarity "
        "classification 标签 类别 分类 意图 情感 情绪 类目 标注 標籤 類別 分類 意圖 情緒 標註",
        "type cat y level kind rating choice 类型 倾向 级别 主题 種類 類型 种类",
    ),
}
_LONGEST_NAME = 30
# Never taken for the text or the label just because no other column is left.
_BOOKKEEPING = re.compile(
    r"((\b|_)(id|no|index|date|time)|编号|序号|单号|日期|时间)$", re.IGNORECASE
)
_IN_A_SENTENCE = re.compile(r"[,;|\t!。]")


def name_rank(name: str, role: str, *, whole: bool) -> int | None:
    """0, 1 or 2 by `_NAMES`, for the whole name or, as in `review_text` or 反馈内容, its end."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", unicodedata.normalize("NFKC", name))
    words = re.findall(r"[^\W_]+", re.sub(r"\(.*?\)", "", spaced[: 2 * _LONGEST_NAME]).casefold())
    if not words or len(name.strip()) > _LONGEST_NAME or _IN_A_SENTENCE.search(spaced):
        return None
    joined = "".join(words)
    if words[0] in ("predicted", "p"):  # a column that `predict --file` added
        return None
    if len(words) > 1 and not whole and words[-1] == "name":  # category_name
        words.pop()
    for rank, names in enumerate(map(str.split, _NAMES[role])):
        if joined in names or joined.removesuffix("s") in names:
            return rank
        last = words[-1].removesuffix("名称")
        ends = last in names or last.removesuffix("s") in names
        if not whole and (ends or (not last.isascii() and last[-2:] in names)):
            return max(rank, 1)
    return None


def names_a_column(cell: str, source: Source, *, whole: bool = False) -> bool:
    """Whether a cell reads as a header: a usual name, or one that the user asked for."""
    asked = [name for role in ("text", "label", "time") for name in source.asked(role)]
    asked += filter(None, [source.model.text_column if source.model else None])
    if label_key(cell) in [label_key(name) for name in asked if not name.isdecimal()]:
        return True
    return any(name_rank(cell, role, whole=whole) is not None for role in _NAMES)


def text_column_among(names: Sequence[str], source: Source) -> int | None:
    """Which of a header's names was asked for as the text, or is a usual name for it."""
    table = Table(list(names), iter(()))
    return (
        _asked(table, source, "text")[-1] if source.text else _by_name(table, source, "text", set())
    )


class Chosen(NamedTuple):
    """Positions in a table. There is no label if none was needed and none was named."""

    texts: list[int]
    labels: list[int]
    time: int | None


def choose_columns(
    table: Table, sample: Sequence[Row], source: Source, *, need_label: bool
) -> Chosen:
    texts, labels, times = (_asked(table, source, role) for role in ("text", "label", "time"))
    theirs = [
        i for i in range(_first_added_column(table)) if not is_origin_column(table.columns[i])
    ]
    used = [i for i in theirs if any(row.cells[i] != "" for row in sample)]
    flags = [i for i in flag_columns(table, sample) if i in theirs]
    if not texts and source.model and (trained_on := source.model.text_column):
        texts = [at for at in theirs if label_key(table.columns[at]) == label_key(trained_on)][:1]
    if not texts:
        texts = _listed(
            _by_name(table, source, "text", {*labels, *times, *(flags if len(flags) > 1 else ())})
        )
    free = [i for i in used or theirs if i not in (*texts, *labels, *times)]
    if not labels and need_label:
        others = [i for i in free if i not in flags and not _BOOKKEEPING.search(table.columns[i])]
        only_flags = [i for i in flags if i in free and not _BOOKKEEPING.search(table.columns[i])]
        if len(only_flags) < 2 or len(others) > (not texts):
            only_flags = []
        labels = _label_by_name(table, source, {*texts, *times}, only_flags)
        free = (
            others if only_flags and labels == only_flags else [i for i in free if i not in labels]
        )
    if any(_BOOKKEEPING.search(table.columns[i]) for i in free):
        free = []
    if not texts and not labels and len(free) == 2 and (need_label or not table.has_header):
        texts = _listed(_text_of_two(sample, free))
        free = [i for i in free if i not in texts]
    if not texts and len(free) == 1 and (len(theirs) == 1 or _worded(sample, free[0])):
        texts = [free.pop()]
    if not texts:
        raise _unclear(table, source, "text", "it is not clear which column holds the text")
    if not labels and need_label:
        if len(free) != 1:
            raise _unclear(table, source, "label", "it is not clear which column holds the label")
        labels = free
    if set(texts) & set(labels):
        raise _unclear(table, source, "label", "the text and the label are the same column")
    return Chosen(_as_the_model_has_them(table, texts, source), labels, times[0] if times else None)


def _listed(place: int | None) -> list[int]:
    return [] if place is None else [place]


def _label_by_name(table: Table, source: Source, taken: set[int], flags: list[int]) -> list[int]:
    """A column with a label's name comes before 0/1 columns and the levels of a tree."""
    named, levels = best_named(table, "label", taken), level_columns(table)
    is_sure = any(name_rank(table.columns[at], "label", whole=True) in (0, 1) for at in named)
    if not is_sure and (of_classes := columns_of_classes(table, source)):
        return of_classes
    if levels and set(named) <= set(levels):
        return levels
    if flags and len(named) != 1 and set(named) <= set(flags):
        return flags
    return _listed(_by_name(table, source, "label", taken))


def columns_of_classes(table: Table, source: Source) -> list[int]:
    """The columns that are named after classes of the model, if most of its classes have one."""
    keys = set(map(label_key, source.model.label_space.names if source.model else ()))
    places = [at for at, name in enumerate(table.columns) if label_key(name) in keys]
    return places if table.has_header and len(places) > max(len(keys) / 2, 1) else []


def _as_the_model_has_them(table: Table, texts: list[int], source: Source) -> list[int]:
    """Columns with the names of the model's fields go by name, and any others by their order."""
    if not source.model:
        return texts
    fields = source.model.fields
    if len(texts) != max(len(fields), 1):
        wanted = f"the fields {', '.join(fields)}" if fields else "one text column"
        raise DataError(
            f"The model takes {wanted}. Give --text once for each, not {len(texts)} time(s)."
        )
    by_name = {label_key(table.columns[at]): at for at in texts}
    named = [by_name.get(label_key(name)) for name in fields or [""]]
    rest = (at for at in texts if at not in named)
    return [next(rest) if at is None else at for at in named]


def _first_added_column(table: Table) -> int:
    """Where the columns that `predict --file` added begin, if this is its output."""
    names = table.columns
    return names.index(PREDICTED_LABEL, 1) if PREDICTED_LABEL in names[1:] else len(names)


def may_hold_labels(table: Table, sample: Sequence[Row], place: int) -> bool:
    """Whether a column has values, and either a label's name or values that repeat."""
    name, values = (
        table.columns[place],
        list(filter(None, (cell_text(row.cells[place]).strip() for row in sample))),
    )
    repeats = len(set(values)) < max(0.8 * len(values), 10) and not _BOOKKEEPING.search(name)
    return bool(values) and (repeats or name_rank(name, "label", whole=False) is not None)


def _asked(table: Table, source: Source, role: Role) -> list[int]:
    places = [_place_of(name, table, source, role) for name in source.asked(role)]
    if len(set(places)) < len(places):
        raise _unclear(table, source, role, f"a column is named twice as the {role}")
    return places


def _place_of(name: str, table: Table, source: Source, role: Role) -> int:
    matches = [i for i, column in enumerate(table.columns) if column == name] or [
        i for i, column in enumerate(table.columns) if label_key(column) == label_key(name)
    ]
    if len(matches) > 1:
        raise _unclear(table, source, role, f"{len(matches)} columns are called '{name}'")
    if matches:
        return matches[0]
    if name.isdecimal() and 1 <= int(name) <= len(table.columns):
        return int(name) - 1
    raise _unclear(table, source, role, f"there is no column '{name}'")


def best_named(table: Table, role: Role, taken: set[int]) -> list[int]:
    ranks = {i: name_rank(name, role, whole=False) for i, name in enumerate(table.columns)}
    known = {i: rank for i, rank in ranks.items() if rank is not None and i not in taken}
    return [i for i, rank in known.items() if rank == min(known.values())]


def _by_name(table: Table, source: Source, role: Role, taken: set[int]) -> int | None:
    best = best_named(table, role, taken)
    if len(best) > 1:
        names = " and ".join(table.columns[i] for i in best)
        raise _unclear(table, source, role, f"{names} could each be the {role}")
    return best[0] if best else None


def _text_of_two(sample: Sequence[Row], pair: Sequence[int]) -> int | None:
    """Of two columns, the one whose values are not numbers, and are clearly more varied."""
    values = [[cell_text(row.cells[i]).strip() for row in sample] for i in pair]
    for mine, other in ((0, 1), (1, 0)):
        if len(set(values[mine])) > len(set(values[other])) and _worded(sample, pair[mine]):
            return pair[mine]
    return None


def _worded(sample: Sequence[Row], column: int) -> bool:
    lettered = (any(map(str.isalpha, cell_text(row.cells[column]))) for row in sample)
    return sum(lettered) > len(sample) / 2


def _unclear(table: Table, source: Source, role: Role, cause: str) -> DataError:
    if len(table.columns) == 1 and (role != "text" or not table.has_header):
        return DataError(
            f"In {source.name}, {cause}: it has only one column. If a line holds several fields, "
            'say what parts them, as in --separator " ". Otherwise add a column.'
        )
    if table.has_header:
        listed = ", ".join(f"{name[:40]} ({i})" for i, name in enumerate(table.columns[:40], 1))
        offer = f"Its columns are {listed}: choose one, by name or number,"
    else:
        offer = f"It has no header and {len(table.columns)} column(s): choose one, by number,"
    several = {
        "text": " For a title and a body, give --text for each.",
        "label": " For levels, or a 0/1 column for each label, give --label for each.",
    }
    further = several.get(role, "") if len(table.columns) > 2 else ""
    return DataError(f"In {source.name}, {cause}. {offer} with --{role}.{further}")
