"""The names that people give to their columns of texts and of labels."""

import re
import unicodedata
from functools import lru_cache

from textcnn.data.source import Source
from textcnn.labels.names import label_key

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
_IN_A_SENTENCE = re.compile(r"[,;|\t!。]")


@lru_cache(maxsize=1_000)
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


def is_asked_for(cell: str, source: Source) -> bool:
    """Whether the user named this column, or the model was trained on it."""
    asked = [name for role in ("text", "label", "time") for name in source.asked(role)]
    asked += source.header_names
    asked += filter(None, [source.model.text_column if source.model else None])
    return label_key(cell) in [label_key(name) for name in asked if not name.isdecimal()]


def names_a_column(cell: str, source: Source, *, whole: bool = False) -> bool:
    """Whether a cell reads as a header: a usual name, or one that the user asked for."""
    ranks = (name_rank(cell, role, whole=whole) for role in _NAMES)
    return is_asked_for(cell, source) or any(rank is not None for rank in ranks)
