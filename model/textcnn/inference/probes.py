"""Made-up texts that exercise every rule of the tokeniser. A model records its answers to them."""

from collections.abc import Sequence

import numpy as np

from textcnn.artifact import format_3
from textcnn.artifact.sections import Model, Probes, TextSection
from textcnn.inference.engine import Engine
from textcnn.text.fields import join_fields

PROBE_TEXTS = (
    "这个订单的物流很慢，客服一直没有回复。",
    "這個訂單的物流很慢",
    "ＡＰＰ　更新后报错４０４，Straße café",
    "The new update won't load: error 500, please help!",
    "  好 \u200b评\t👍🏽\n很 不 错  ",
    "差",
    "请联系 138-0000-0000 或 test@example.com，证件 11010119000101001X",
    "a%40b.cn, 010.87654321 or 555.0199; error 80070005",
    "<b>A&B</b> &amp; 100%25 + \"quoted\" \\u4e2d 'x' =1+1",
    "ｶﾞｲﾄﾞ 안내 помощь ราคา",
    "一二三四五六七八九十，" * 60 + "the end",
    "",
)


def probe_texts(text: TextSection) -> list[str]:
    """The fixed probes, and one of the model's own tokens so that the weights take part."""
    texts = [*PROBE_TEXTS, " ".join(sorted(text.vocabulary[2:200:9]))]
    if not text.fields:
        return texts
    return [
        join_fields(texts[(at - field) % len(texts)] for field in range(len(text.fields)))
        for at in range(len(texts))
    ]


def answer_probes(model: Model, texts: Sequence[str]) -> Probes:
    probabilities, _ = Engine(format_3.write(model)).scores(list(texts))
    tokenizer = model.text.tokenizer
    tokens = (tuple(token.text for token in tokenizer.tokenize(text)) for text in texts)
    return Probes(tuple(texts), tuple(tokens), probabilities.astype(np.float32))
