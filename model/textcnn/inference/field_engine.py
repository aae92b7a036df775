"""The engine of a model that has several text fields.

Each field is pooled alone, and has its own part of the output layer. The n-gram head sees each
n-gram twice: among those of all fields, and under another key among those of its own field. Each of
these views is scaled alone, so a long field does not drown a short one.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from textcnn.artifact.sections import Model
from textcnn.base.arrays import Floats1d, Floats2d
from textcnn.inference import attribution
from textcnn.inference.engine import Engine, InputIds
from textcnn.inference.explanation import FieldSpan
from textcnn.inference.kernels import add_ngram_head, ngram_rows, output_layer, pool, pool_words
from textcnn.labels.decision import RULE, TOKENS, UNKNOWN_TOKENS
from textcnn.text.fields import field_salt, split_fields
from textcnn.text.hashing import find_rows
from textcnn.text.ngrams import ngrams
from textcnn.text.phrase_search import first_phrases
from textcnn.text.scanner import Scan
from textcnn.text.tokenizer import owners
from textcnn.text.vocabulary import token_ids

_UNSALTED = np.uint32(0)


def engine_for(model: Model) -> Engine:
    return FieldEngine(model) if model.text.fields else Engine(model)


class FieldEngine(Engine):
    def __init__(self, model: Model) -> None:
        super().__init__(model)
        self._fields = model.text.fields

    def spans(self, text: str, label: int, *, gradcam: bool) -> list[Any]:
        scans, parts = self._scans([text]), split_fields(text, len(self._fields))
        scores = [None] * len(scans) if gradcam else self._exact_scores(scans, label)
        return [
            FieldSpan(parts[field][start:end], start, end, score, name)
            for field, name in enumerate(self._fields)
            for start, end, score in self._phrases(scans[field], scores[field], label, field)
        ]

    def input_ids(self, texts: Sequence[str]) -> InputIds:
        """The n-grams of a text are those of all its fields, and then those of each."""
        scans = self._scans(texts)
        plain = zip(*(self._ngram_rows(scan, _UNSALTED) for scan in scans), strict=True)
        salted = [self._ngram_rows(scan, field_salt(field)) for field, scan in enumerate(scans)]
        views = zip(map(np.concatenate, plain), *salted, strict=True)
        tokens, words = (
            zip(*map(ids, scans), strict=True) for ids in (self._token_ids, self._word_ids)
        )
        return InputIds(*([x for text in kind for x in text] for kind in (tokens, words, views)))

    def _scans(self, texts: Sequence[str]) -> list[Scan]:
        split = [split_fields(text, len(self._fields)) for text in texts]
        return [self.tokenizer.scan(column) for column in zip(*split, strict=True)]

    def _fill(self, texts: list[str], logits: Floats2d, signals: Floats2d) -> None:
        tables, pooled, views, plain_rows, plain_owners = self.tables, [], [], [], []
        signals[:], of_words, rules = 0, [], []
        for field, scan in enumerate(self._scans(texts)):
            ids = token_ids(tables.token_slots, scan.hashes)
            pooled.append(
                pool(tables.responses, tables.widths, tables.filter_bias, ids, scan.offsets)
            )
            if self.words:
                of_words.append(pool_words(self.words, scan, ids))
            views.append(ngram_rows(tables, scan, ids, field_salt(field))[:2])
            rows, offsets, unknown_tokens = ngram_rows(tables, scan, ids, _UNSALTED)
            plain_rows.append(rows)
            plain_owners.append(owners(offsets))
            rules.append(first_phrases(tables.rule_table, scan))
            signals[:, TOKENS] += np.diff(scan.offsets)
            signals[:, UNKNOWN_TOKENS] += unknown_tokens
        signals[:, RULE] = (
            np.array(rules).view(np.uint64).min(0).view(np.int64)
        )  # -1 is the largest.
        text_of = np.concatenate(plain_owners)
        order = np.argsort(text_of, kind="stable")
        offsets = np.searchsorted(text_of[order], np.arange(len(texts) + 1))
        output_layer(np.hstack(pooled), tables.output, tables.affine, logits)
        for view in (*views, (np.concatenate(plain_rows)[order], offsets)):
            add_ngram_head(tables, *view, logits)
        if self.words:
            output_layer(
                np.hstack(of_words),
                self.words.output,
                self.words.affine,
                added := np.empty_like(logits),
            )
            logits += added

    def _exact_scores(self, scans: list[Scan], label: int) -> list[Floats1d]:
        tables, starts = self.tables, np.cumsum([0, *(len(scan.hashes) for scan in scans)])
        grams = list(map(ngrams, scans))
        ends = [
            attribution.ngram_ends(x, len(scan.hashes))
            for x, scan in zip(grams, scans, strict=True)
        ]
        plain_rows = find_rows(tables.ngram_slots, np.concatenate([x.keys for x in grams]))
        plain_ends = np.hstack([x + start for x, start in zip(ends, starts, strict=False)])
        scores = np.split(
            attribution.ngram_scores(tables, plain_rows, plain_ends, label, starts[-1]),
            starts[1:-1],
        )
        for field, scan in enumerate(scans):
            rows = find_rows(tables.ngram_slots, grams[field].keys ^ field_salt(field))
            scores[field] += attribution.ngram_scores(
                tables, rows, ends[field], label, len(scan.hashes)
            )
            ids = token_ids(tables.token_slots, scan.hashes)
            attribution.add_filter_scores(tables, ids, label, field, scores[field])
        return scores
