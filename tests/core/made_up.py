"""Small models with random weights, which between them use every part of the core, and texts."""

import csv
import dataclasses
import random

import numpy as np

from tests.support import FEEDBACK, ROOT
from textcnn.artifact import format_3
from textcnn.artifact.sections import (
    Calibration,
    Model,
    NetworkSection,
    NgramSection,
    TextSection,
    WordSection,
)
from textcnn.inference.probes import PROBE_TEXTS, answer_probes, probe_texts
from textcnn.labels.policy import Policy
from textcnn.labels.rules import Rule
from textcnn.labels.space import LabelSpace
from textcnn.text.fields import field_salt
from textcnn.text.ngrams import ngrams
from textcnn.text.shape_rules import ShapeRules
from textcnn.text.tokenizer import Tokenizer
from textcnn.text.vocabulary import Vocabulary
from textcnn.text.words import word_keys

RELEASED = ROOT / "tests/fixtures/released-0.1.0/policy.textcnn"
_TREE = (
    "物流##延误",
    "物流##丢件",
    "物流",
    "售后##退款##慢",
    "售后##退款##少",
    "售后 ## 换货",
    "C##",
    '"😀\\',
)
_MANY = tuple(f"class {number}" for number in range(131))  # too many to expand listings
_PIECES = (
    *(
        "😀",
        "👨‍👩‍👧",
        "👍🏽",
        "𠮷",
        "𝐀𝐁",
        "\ud83d!",
        "!\udc00",
        "…",
        "ﷺ",
        "é",
        "e\u0323\u0301",
        "한글",
    ),
    *("138-0000-0000", "a%40b.cn", "x@y.com", "2026-12-01", "3.5%", "80070005", "<phone>", "&#64;"),
    *(
        " ",
        "\n",
        "\x00",
        "\u200b",
        "\x1f",
        "起火",
        "退款",
        "ＡＰＰ",
        "refund",
        "the ",
        "這個",
        "，",
    ),
)


def real_texts():
    with FEEDBACK.open(encoding="utf-8-sig") as file:
        return [max(row, key=len) for row in csv.reader(file)] + list(PROBE_TEXTS)


def texts(count, seed=0):
    """The real ones, and then pieces of them among awkward characters."""
    generator = random.Random(seed)
    real = real_texts()

    def piece():
        kind = generator.random()
        text = generator.choice(real)
        if kind < 0.06:
            return chr(
                generator.choice(
                    [generator.randrange(0xD800), 0x10000 + generator.randrange(0x20000)]
                )
            )
        return generator.choice(_PIECES) if kind < 0.55 else text[generator.randrange(9) :][:12]

    made = ("".join(piece() for _ in range(generator.randrange(7))) for _ in range(count))
    return [*real, *made][:count]


def _network(random, tokens, classes, fields, widths, filters):
    def weights(*shape):
        return random.integers(-127, 128, shape, np.int8)

    def scales(size, *shape):
        return random.uniform(size / 2, size, (*shape, 1)).astype(np.float16)

    embedding = weights(tokens, 5)
    slabs = sum(widths)
    embedding[0] = 0
    return NetworkSection(
        widths,
        embedding,
        scales(0.01, tokens),
        weights(slabs, filters, 5),
        scales(0.01, slabs, filters),
        random.normal(-1, 1, (len(widths), filters)).astype(np.float32),
        weights(classes, fields * len(widths) * filters),
        scales(0.02 / filters**0.5, classes) / 4,
        random.normal(0, 0.5, classes).astype(np.float32),
    )


def _head(random, keys, classes):
    others = len(keys) // 2
    sizes = random.integers(0, 3, others, np.uint8)
    listed = [
        64 * x + random.integers(1, 64) for n in sizes for x in random.permutation(classes)[:n]
    ]
    return NgramSection(
        True,
        keys,
        random.uniform(1, 5, len(keys)).astype(np.float16),
        random.integers(-127, 128, (len(keys) - others, classes), np.int8),
        random.uniform(0.02, 0.1, (len(keys), 1)).astype(np.float16),
        sizes,
        np.array(listed, np.uint16),
        random.integers(-20, 20, others, np.int8),
    )


def _model(seed, labels, policy, fields=(), words=None, widths=(1, 2, 3), filters=6):
    random = np.random.default_rng(seed)
    real = real_texts()
    tokenizer = Tokenizer({"這": "这", "個": "个"}, ShapeRules(codes=("80070005",)))
    scan = tokenizer.scan(real)
    sizes = (len(labels), len(fields) or 1)
    vocabulary = Vocabulary.count(scan, min_freq=2, max_size=250).tokens
    keys, counts = np.unique(ngrams(scan).keys, return_counts=True)
    keys = keys[np.argsort(-counts, kind="stable")[:400]]
    keys = np.concatenate([keys, *(keys[:100] ^ field_salt(x) for x in range(len(fields)))])
    lexicon = None
    if words:
        found, usable = word_keys(tokenizer.scan([x[:n] for x in real for n in (1, 2, 3)]))
        found = np.unique(found[usable])
        network = _network(random, 40, *sizes, (1, 2), 4) if words == "network" else None
        costs = random.integers(30, 150, len(found), np.uint8)
        ids = random.integers(1, 40, len(found) if network else 0, np.uint16)
        lexicon = WordSection(found, costs, ids, network)
    rules = (
        Rule("起火", False, None, True),
        Rule("refund", True, labels.names[2], False),
        Rule("退款", False, labels.names[0], False),
        Rule("138-0000-0000", False, labels.names[2], False),
    )
    model = Model(
        TextSection.of(tokenizer, list(vocabulary), fields),
        labels,
        _network(random, len(vocabulary), *sizes, widths, filters),
        _head(random, random.permutation(keys), len(labels)),
        lexicon,
        Calibration(1.25),
        policy,
        rules,
    )
    return format_3.write(
        dataclasses.replace(model, probes=answer_probes(model, probe_texts(model.text)))
    )


def model_files():
    """The bytes of each model, by name."""
    unsure = Policy(
        {_TREE[0]: 0.2, _TREE[3]: 0.2}, dict.fromkeys(_TREE, 0.6), 0.5, accept_parent=0.5
    )
    several = Policy({}, dict.fromkeys(_TREE, 0.05), -1.0, accept_parent=0.7)
    return {
        "released": RELEASED.read_bytes(),
        "trained": (ROOT / "tests/fixtures/format-2/single.textcnn").read_bytes(),
        "many": _model(1, LabelSpace(_MANY), Policy(doubts_rules=True), widths=(2, 5), filters=70),
        "tree": _model(2, LabelSpace(_TREE), unsure, words="lexicon"),
        "scoped": _model(5, LabelSpace(_TREE, out_of_scope=_TREE[2]), Policy()),
        "several": _model(
            3, LabelSpace(_TREE, "multi", True, (0.6,) * 8), several, words="network"
        ),
        "fields": _model(
            4, LabelSpace(_TREE, "multi"), Policy(doubts_rules=True), ("标题", "body"), "network"
        ),
    }


def model_with_high_cutoffs():
    """Every text needs a label, and few labels reach their cutoff."""
    return _model(6, LabelSpace(_TREE, "multi", False, (0.9,) * 8), Policy())
