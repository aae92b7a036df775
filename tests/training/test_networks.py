import copy

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from textcnn.base.progress import ignore
from textcnn.labels.single_label import SingleLabel
from textcnn.settings import TrainSettings
from textcnn.text.vocabulary import UNK
from textcnn.training.corpus import Fold
from textcnn.training.network.batches import Examples, PackedBatches, PaddedBatches
from textcnn.training.network.loop import Trainer, fit_together
from textcnn.training.network.module import TextCNN
from textcnn.training.network.pruning import prune

CPU = torch.device("cpu")


@settings(max_examples=40)
@given(
    st.lists(st.integers(0, 12), min_size=1, max_size=5),
    st.lists(st.integers(1, 5), min_size=1, max_size=3),
    st.sampled_from([3, 16, 37]),
    st.sampled_from([5, 16, 20, 70]),
)
def test_the_sparse_path_has_the_plain_modules_outputs_and_gradients(lengths, widths, filters, dim):
    torch.manual_seed(0)
    ids = np.random.default_rng(0).integers(1, 30, sum(lengths))
    count = len(lengths)
    examples = Examples(ids, np.cumsum([0, *lengths]), np.eye(5, dtype=np.float32)[:count])
    basis = torch.randn(30, 7)
    results = []
    start = TextCNN(30, 5, embedding_dim=dim, widths=widths, filters=filters, basis=basis)
    torch.nn.init.normal_(start.projection, std=0.05)
    torch.nn.init.normal_(start.filter_bias, std=0.05)
    for batches in (PackedBatches(examples), PaddedBatches(examples, CPU)):
        batch = batches.take(network := copy.deepcopy(start), np.arange(count)[::-1].copy())
        logits = network.classify(batch.pool(batch.vectors))
        torch.nn.functional.cross_entropy(logits, batch.targets).backward()
        results.append([logits, *(own.grad for own in network.parameters())])
    torch.testing.assert_close(*results, atol=1e-5, rtol=1e-4)


def test_the_plain_module_is_a_convolution():
    network = TextCNN(9, 2, embedding_dim=4, widths=(1, 3), filters=8)
    ids = torch.tensor([[7, 2, 3, 3, 5]])
    embedded = network.embed()[ids].transpose(1, 2)
    usual = [
        torch.conv1d(embedded, slabs.permute(1, 2, 0), bias, padding=len(slabs) - 1).relu().amax(2)
        for slabs, bias in zip(network.slabs(), network.filter_bias, strict=True)
    ]
    torch.testing.assert_close(network.pool(network.embed(), ids), torch.cat(usual, 1))


def test_padding_never_changes_the_plain_modules_answer():
    network = TextCNN(9, 2, embedding_dim=4, widths=(3, 5), filters=8)
    torch.nn.init.ones_(network.filter_bias)
    torch.testing.assert_close(
        network(torch.tensor([[7]])), network(torch.tensor([[7] + [0] * 20]))
    )


def test_pruning_that_drops_no_filter_keeps_the_answers():
    network = TextCNN(9, 2, embedding_dim=4, widths=(1, 2), filters=8, basis=torch.randn(9, 3))
    torch.nn.init.normal_(network.projection)
    ids = torch.tensor([[2, 3, 4], [5, 1, 0]])
    smaller = prune(network, network.pool(network.embed(), ids), 6, 8, SingleLabel())
    torch.testing.assert_close(smaller(ids).softmax(1), network(ids).softmax(1))


def noise_trainer(**chosen):
    random = np.random.default_rng(0)
    answers = (random.random(300) < 0.1).astype(int)
    examples = Examples(
        random.integers(2, 500, 3_000), np.arange(301) * 10, np.eye(2, dtype="f")[answers]
    )
    torch.manual_seed(0)
    network = TextCNN(500, 2, embedding_dim=16, widths=(2,), filters=16)
    weights = 150 / np.bincount(answers)[answers]
    return Trainer(
        network, PackedBatches(examples), weights, TrainSettings(**chosen), SingleLabel()
    )


def test_training_stops_early_and_restores_the_best_weights():
    trainer = noise_trainer(patience=2, adversarial=0, min_delta=0)
    epochs = []
    held = np.arange(200, 300)
    best = fit_together([trainer], [Fold(np.arange(200), held)], "", epochs.append)
    loss = torch.nn.functional.cross_entropy(trainer.logits(held), trainer.batches.targets[held])
    assert len(epochs) == best + 2 < 50
    assert loss.item() == pytest.approx(min(epoch.validation_loss for epoch in epochs), abs=1e-4)


@pytest.mark.parametrize(
    ("imbalance", "share"), [("weights", 0.5), ("sampling", 0.5), ("none", 0.1)]
)
def test_balancing_lifts_the_rare_class(imbalance, share):
    trainer = noise_trainer(
        imbalance=imbalance, token_dropout=0.999, warmup_steps=0, learning_rate=0.01
    )
    trainer.fit_for(np.arange(300), 4, "", ignore)
    rare = trainer.average(torch.ones(1, 10, dtype=torch.long)).softmax(1)[0, 1]
    assert rare.item() == pytest.approx(share, abs=0.1)


def test_weight_decay_spares_the_tokens_that_the_rows_lack():
    trainer = noise_trainer(weight_decay=1, warmup_steps=0)
    before = trainer.network.embedding.weight[UNK].clone()
    trainer.run_epoch(np.arange(300))
    assert torch.equal(trainer.network.embedding.weight[UNK], before)


def test_refitting_slows_to_a_stop():
    trainer = noise_trainer(warmup_steps=0)
    filters = [trainer.network.filters.clone()]
    trainer.fit_for(
        np.arange(300), 4, "", lambda _: filters.append(trainer.network.filters.clone())
    )
    assert (filters[4] - filters[3]).norm() < (filters[2] - filters[1]).norm() / 2


def test_warm_up_starts_small():
    def moved(warmup_steps):
        trainer = noise_trainer(warmup_steps=warmup_steps)
        before = trainer.network.filters.clone()
        trainer.run_epoch(np.arange(300))
        return (trainer.network.filters - before).norm()

    assert moved(1_000) < moved(0) / 10
