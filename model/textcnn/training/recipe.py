"""A whole training run: fit both heads, weigh them, meet the size budget, and refit on all rows."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import torch
from threadpoolctl import threadpool_limits

from textcnn.arrays import Floats
from textcnn.data.dataset import Dataset
from textcnn.errors import SettingsError
from textcnn.evaluation.metrics import macro_f1
from textcnn.inference.classifier import Classifier
from textcnn.inference.fingerprints import bloom_filter, row_hashes
from textcnn.inference.model_file import ModelFile
from textcnn.inference.weights import Weights
from textcnn.progress import OnEpoch, ignore
from textcnn.settings import TrainSettings
from textcnn.text.ngrams import ngrams
from textcnn.text.vocabulary import Vocabulary
from textcnn.training import provenance
from textcnn.training.batches import Examples, batches_for
from textcnn.training.budget import Budget, prune
from textcnn.training.calibration import fit_mix
from textcnn.training.checkpoint import Checkpoint
from textcnn.training.corpus import Corpus, split_corpus, with_teacher
from textcnn.training.initial import fixed_vectors, initial_network, suited_to_start
from textcnn.training.loop import Trainer
from textcnn.training.network import TextCNN
from textcnn.training.ngram_head import KeyedRows, NgramHead, NgramMatrix, centred
from textcnn.training.pretrained import load_vectors

_REFIT_SHARE = 0.5  # of the epochs that the first fit took


def train(
    data: Dataset,
    settings: TrainSettings,
    *,
    on_epoch: OnEpoch = ignore,
    data_revision: str | None = None,
) -> Checkpoint:
    if bool(settings.teacher) != bool(settings.unlabelled):
        raise SettingsError("--teacher and --unlabelled go together: the one labels the other.")
    parent = Classifier.load(Path(settings.start_from)).model if settings.start_from else None
    device = choose_device(settings.device)
    corpus = split_corpus(data, settings, parent)
    facts = provenance.describe(data, settings, data_revision)
    settings = suited_to_start(settings, parent)
    facts |= {"device": device.type, "parent": parent.version if parent else None}
    facts["validated_by"] = "time" if corpus.by_time else "groups"
    with _seeded(settings.seed, device), _memory_advice(settings):
        if settings.teacher:
            corpus, logits = with_teacher(corpus, settings, device, on_epoch)
            facts["teacher_macro_f1"] = macro_f1(
                corpus.answers[corpus.validation], logits.argmax(1)
            )
        with _one_thread():
            return _Run(corpus, settings, parent, device, on_epoch).checkpoint(facts)


def choose_device(asked: str) -> torch.device:
    if asked == "cuda" and not torch.cuda.is_available():
        raise SettingsError(
            "train.device is cuda, but torch sees no GPU. Install a CUDA build of torch, "
            "or set train.device=auto."
        )
    return torch.device("cuda" if asked != "cpu" and torch.cuda.is_available() else "cpu")


@contextmanager
def _seeded(seed: int, device: torch.device) -> Iterator[None]:
    with torch.random.fork_rng([device] if device.type == "cuda" else []):
        torch.manual_seed(seed)
        yield


@contextmanager
def _one_thread() -> Iterator[None]:
    """Sums then add up in one order, whatever the core count. A batch is too small to share."""
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        with threadpool_limits(1):
            yield
    finally:
        torch.set_num_threads(before)


@contextmanager
def _memory_advice(settings: TrainSettings) -> Iterator[None]:
    try:
        yield
    except torch.OutOfMemoryError as error:
        raise SettingsError(
            f"The GPU ran out of memory. Lower train.batch_size (now {settings.batch_size}), "
            f"train.filters ({settings.filters}) or train.embedding_dim ({settings.embedding_dim}),"
            " or set train.device=cpu, which needs no padding."
        ) from error


class _Run:
    def __init__(
        self,
        corpus: Corpus,
        settings: TrainSettings,
        parent: ModelFile | None,
        device: torch.device,
        on_epoch: OnEpoch,
    ) -> None:
        self.corpus, self.settings, self.parent = corpus, settings, parent
        self.device, self.on_epoch = device, on_epoch
        self.truth = corpus.answers[corpus.validation]
        self.fitted = corpus.scan(corpus.fit)
        self.row_hashes = np.union1d(row_hashes(corpus.found), parent.row_hashes if parent else [])
        codes = len(corpus.tokenizer.rules.codes or ())
        self.budget = Budget.plan(
            settings, corpus.labels, len(self.row_hashes), len(self.truth), codes
        )
        self.vectors = (
            load_vectors(settings.pretrained, self.fitted) if settings.pretrained else None
        )
        # A parent that trained on the validation rows would make their scores too good. Then the
        # validated model is a stand-in trained from scratch, and only the final one continues.
        self.fair_parent = None if corpus.parent_saw_validation else parent

    def checkpoint(self, facts: dict[str, Any]) -> Checkpoint:
        corpus, settings = self.corpus, self.settings
        tokens = self._choose_tokens()
        sources = fixed_vectors(tokens, self.fitted, settings, self.vectors)
        trainer = self._trainer(self._start(tokens, sources, self.fair_parent), tokens)
        epochs = trainer.fit(corpus.fit, corpus.validation, "training", self.on_epoch)
        head = self._matrix().fit(corpus.fit) if settings.ngram_head else None
        mix, logits = self._weigh(trainer, head)

        size, filters = self.budget.network_size(tokens)
        room = self.budget.ngram_room(tokens[:size], filters)
        shrinks = size < len(tokens) or filters < settings.filters
        if shrinks:
            tokens = tokens[:size]
            trainer = self._pruned(trainer, tokens, filters)
            trainer.fit(corpus.fit, corpus.validation, "fine-tuning", self.on_epoch)
        if shrinks or (head and len(head.columns) > room):
            head, before = head and head.within(room, mix), macro_f1(self.truth, logits.argmax(1))
            mix, logits = self._weigh(trainer, head)
            facts["pruning"] = {
                "macro_f1_before": before,
                "macro_f1_after": macro_f1(self.truth, logits.argmax(1)),
            }
        final = validated = _fold(trainer.average, head, mix)

        if settings.refit or corpus.parent_saw_validation:
            if corpus.parent_saw_validation:
                start = self._start(tokens, [source[:size] for source in sources], self.parent)
                trainer = self._pruned(self._trainer(start, tokens), tokens, filters)
            more = max(2, round(_REFIT_SHARE * epochs))
            trainer.fit_for(corpus.everything, more, "refitting", self.on_epoch)
            head = head and head.matrix.fit(corpus.everything).within(room, mix)
            final = _fold(trainer.average, head, mix)

        table = corpus.tokenizer.script_table
        return Checkpoint(
            labels=corpus.labels,
            vocabulary=tokens,
            script_table=["".join(table), "".join(table.values())],
            codes=list(corpus.tokenizer.rules.codes or ()),
            widths=list(settings.widths),
            provenance=facts | {"best_epoch": epochs, "head_weights": mix},
            kept_rows=self.budget.kept_rows,
            validated=validated,
            final=final,
            validation_rows=corpus.validation,
            validation_logits=logits,
            seen_ngrams=bloom_filter(ngrams(self.fitted), self.budget.bloom_bytes),
            row_hashes=self.row_hashes.astype(np.uint32),
        )

    def _choose_tokens(self) -> list[str]:
        """Tokens in order of worth."""
        settings, most = self.settings, self.settings.max_vocabulary
        counted = Vocabulary.count(self.fitted, min_freq=settings.min_freq, max_size=most).tokens
        tokens = list(dict.fromkeys([*counted, *(self.parent.vocabulary if self.parent else ())]))
        if self.vectors:  # These only fill spare room: no filter is given up for them.
            offered = list(dict.fromkeys([*tokens, *self.vectors.tokens]))
            tokens = offered[: max(self.budget.token_room(offered, settings.filters), len(tokens))]
        return tokens[:most]

    def _start(self, tokens: list[str], sources: list[Floats], parent: ModelFile | None) -> TextCNN:
        return initial_network(tokens, len(self.corpus.labels), self.settings, sources, parent)

    def _trainer(self, network: TextCNN, tokens: list[str]) -> Trainer:
        corpus = self.corpus
        ids = Vocabulary(tokens).ids(corpus.found)
        batches = batches_for(Examples(ids, corpus.found.offsets, corpus.targets), self.device)
        return Trainer(network.to(self.device), batches, corpus.row_weights, self.settings)

    def _pruned(self, trainer: Trainer, tokens: list[str], filters: int) -> Trainer:
        sample = self.corpus.fit[:: len(self.corpus.fit) // 5_000 + 1]
        smaller = prune(trainer.average, trainer.pooled(sample), len(tokens), filters)
        return self._trainer(smaller, tokens)

    def _matrix(self) -> NgramMatrix:
        inherited = None
        if self.fair_parent and len(self.fair_parent.weights["ngram_keys"]):
            old = Weights.dequantise(self.fair_parent.weights)
            added = len(self.corpus.labels) - len(self.fair_parent.labels)
            inherited = KeyedRows(old.ngram_keys, np.pad(old.ngram_weights, ((0, 0), (0, added))))
        vectors = self.vectors.keyed() if self.vectors else None
        return NgramMatrix(self.corpus.found, self.corpus.targets, vectors, inherited)

    def _weigh(self, trainer: Trainer, head: NgramHead | None) -> tuple[dict[str, float], Floats]:
        """The weight of each head, and the validation logits that they give together."""
        rows = self.corpus.validation
        heads = {"cnn": centred(trainer.logits(rows).cpu().numpy())}
        if head:
            heads |= head.logits(rows)
        mix = fit_mix(heads, self.truth)
        return mix, np.sum([mix[name] * part for name, part in heads.items()], 0, np.float32)


@torch.no_grad()
def _fold(network: TextCNN, head: NgramHead | None, mix: dict[str, float]) -> Weights:
    state = {name: value.cpu().numpy().copy() for name, value in network.state_dict().items()}
    bias = mix["cnn"] * centred(state["output.bias"])
    weights, intercept = head.folded(mix) if head else (np.zeros((0, len(bias))), 0)
    return Weights(
        embedding=network.embed().cpu().numpy(),
        filters=state["filters"],
        filter_bias=state["filter_bias"],
        output=mix["cnn"] * centred(state["output.weight"].T).T,
        bias=bias + intercept,
        ngram_keys=head.keys if head else np.zeros(0, np.uint32),
        ngram_idf=np.asarray(head.idf if head else [], np.float32),
        ngram_weights=weights.astype(np.float32),
    )
