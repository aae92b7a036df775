"""Every kind of task, with planted rows and a model. Each test in this folder runs on them all."""

import random
from dataclasses import dataclass
from pathlib import Path

import pytest

import textcnn
from tests.support import KEYWORDS, QUICK, planted
from textcnn.data.output.new_table import write_table

PATHS = {
    "物流": "服务##物流",
    "质量": "商品",
    "退款": "服务##售后##退款",
    "投诉": "服务##售后##投诉",
}
FIELDS = ["标题", "正文"]


@dataclass
class Kind:
    task: str
    is_tree: bool
    fields: list
    path: Path = None
    data: Path = None
    model: textcnn.Classifier = None

    @property
    def flags(self):
        return [part for name in self.fields for part in ("--text", name)]

    def named(self, *classes):
        return sorted(PATHS[name] if self.is_tree else name for name in classes)

    def text(self, words):
        """With fields, the body always names another class, which only the title's field tells."""
        return {"标题": words, "正文": "朋友上周掉色然后快递退钱骂人"} if self.fields else words

    def rows(self, count, seed):
        """Texts, each with a list of its labels."""
        generator = random.Random(seed)
        first = planted(count, seed)
        second = planted(count, seed + 100)
        filler = planted(count, seed, noise=1)
        for at, (text, label) in enumerate(zip(first.texts, first.labels, strict=True)):
            labels = {label}
            draw = generator.random()
            if self.task == "multi" and draw < 0.3:
                text = text + second.texts[at]
                labels = {label, second.labels[at]}
            elif self.task == "multi" and draw < 0.4 and not self.is_tree:
                text = filler.texts[at]
                labels = set()
            body = second.texts[at] + generator.choice(KEYWORDS[second.labels[at - 1]])
            yield {"标题": text, "正文": body} if self.fields else text, self.named(*labels)

    def write(self, path, rows):
        cells = (
            [*(text.values() if self.fields else [text]), ",".join(labels) or "[]"]
            for text, labels in rows
        )
        write_table(Path(path), [*(self.fields or ["text"]), "label"], cells)
        return Path(path)


KINDS = {
    "single": ("single", False, []),
    "multi": ("multi", False, []),
    "tree": ("single", True, []),
    "fields": ("single", False, FIELDS),
    "all at once": ("multi", True, FIELDS),
}


@pytest.fixture(scope="session", params=KINDS)
def kind(request, tmp_path_factory):
    kind = Kind(*KINDS[request.param])
    folder = tmp_path_factory.mktemp("kind")
    kind.data = kind.write(folder / "rows.csv", kind.rows(1_500, 0))
    kind.path = folder / "m.textcnn"
    textcnn.train(kind.data, text=kind.fields or None, refit=False, **QUICK).save(kind.path)
    kind.model = textcnn.Classifier.load(kind.path)
    return kind
