"""The words of a review workbook, in English and Chinese."""

from textcnn.labels.names import NO_LABEL, label_key

CHINESE = {
    "id": "编号", "text": "文本", "answer": "答案", "answers": "答案（可多个）", "group": "分组",
    "suggestion": "建议", "phrases": "关键词", "confidence": "把握", "why": "入选原因",
    "current": "现有类别", "choices": "可选类别", "how to review": "复核说明", NO_LABEL: "（无）",
    "suspect_label": "标注可疑", "new": "新词较多", "uncertain": "难以判断", "random": "随机抽样",
    "changed": "答案改变", "description": "类别说明", "spot_check": "抽检",
    "trained on": "参与过训练", "yes": "是", "also drawn": "另有抽样",
}  # fmt: skip
_ENGLISH = {label_key(word): pair[0] for pair in CHINESE.items() for word in pair}

HELP = {
    "en": (
        "In the yellow column, choose the right label or type a new one. "
        "If the suggestion is right, "
        "choose it too: a blank means not reviewed.",
        "Sort and filter as you like, but keep the id column. "
        "Answer every row marked random or spot_check: those "
        "measure the model's accuracy.",
    ),
    "zh": (
        "请在黄色的一列选择正确类别，或直接输入新类别。建议正确时也请选上，留空表示未复核。",
        "可以随意排序、筛选，但请保留“编号”列。“随机抽样”和“抽检”的行用于估计模型的准确率，"
        "请全部作答。",
    ),
}
FIRST_HELP = {
    "en": (
        "Texts on like topics share a group, and its phrases say what they have in common.",
        "Read a few groups, and decide on your classes. Then fill in the yellow column.",
    ),
    "zh": (
        "话题相近的文本在同一组，“关键词”是该组的共同点。",
        "请先浏览几组并定出类别，再在黄色的一列填写每条文本的类别。",
    ),
}
SEVERAL_HELP = {
    "en": "Type all of a text's labels, with commas between.",
    "zh": "请输入该文本的全部类别，用逗号隔开。",
}
NONE_HELP = {"en": "If no class fits a text, choose {}.", "zh": "若所有类别都不适用，请选择“{}”。"}


def in_language(word: str, language: str) -> str:
    return CHINESE[word] if language == "zh" else word


def in_english(cell: str) -> str:
    """The key of one of these words, whichever language it is in."""
    return _ENGLISH.get(label_key(cell), label_key(cell))
