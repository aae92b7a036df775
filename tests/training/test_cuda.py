import copy

import numpy as np
import pytest
import torch

from tests.support import fit, planted
from textcnn.errors import SettingsError
from textcnn.evaluation.evaluate import evaluate
from textcnn.training.devices import choose_device
from textcnn.training.network.batches import Examples, PackedBatches, PaddedBatches
from textcnn.training.network.module import TextCNN

needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA device")


@pytest.mark.parametrize("padded_on", ["cpu", pytest.param("cuda", marks=needs_gpu)])
def test_gpu_path_gives_the_cpu_paths_outputs_and_gradients(monkeypatch, padded_on):
    """It runs on the CPU too, so that a machine without a GPU still checks the test itself."""
    monkeypatch.setattr(torch.backends.cudnn, "allow_tf32", False)
    torch.manual_seed(0)
    offsets = np.cumsum([0, 1, 7, 0, 40, 3])
    ids = np.random.default_rng(0).permutation(51) + 1
    examples = Examples(ids, offsets, np.eye(5, dtype=np.float32))
    basis = torch.randn(60, 7)
    results = []
    start = TextCNN(60, 5, embedding_dim=24, widths=(1, 3, 5), filters=20, basis=basis)
    torch.nn.init.normal_(start.projection, std=0.05)
    padded = PaddedBatches(examples, torch.device(padded_on))
    for device, batches in (("cpu", PackedBatches(examples)), (padded_on, padded)):
        network = copy.deepcopy(start).to(device)
        batch = batches.take(network, np.arange(5))
        logits = network.classify(batch.pool(batch.vectors))
        torch.nn.functional.cross_entropy(logits, batch.targets).backward()
        used = [own for own in network.parameters() if own.numel()]  # An empty one has no gradient.
        results.append([logits.cpu(), *(own.grad.cpu() for own in used)])
    torch.testing.assert_close(*results, atol=1e-5, rtol=1e-4)


@needs_gpu
@pytest.mark.parametrize(
    "settings", [{}, {"preset": "classic", "max_epochs": 30}, {"max_size": "130kB", "filters": 256}]
)
def test_auto_trains_on_the_gpu_a_model_that_answers_on_the_cpu(settings):
    classifier = fit(planted(1_500), device="auto", **settings)
    assert classifier.file.record.provenance.origin.device == "cuda"
    assert evaluate(classifier, planted(300, seed=1)).macro_f1 > 0.95


@needs_gpu
def test_a_gpu_without_bfloat16_trains_with_scaled_float16(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_bf16_supported", lambda **_: False)
    classifier = fit(planted(1_500), device="cuda", ngram_head=False)
    assert evaluate(classifier, planted(300, seed=1)).macro_f1 > 0.95


@needs_gpu
def test_running_out_of_memory_names_the_settings_to_lower():
    torch.cuda.empty_cache()
    torch.cuda.set_per_process_memory_fraction(2e8 / torch.cuda.mem_get_info()[1])
    try:
        with pytest.raises(SettingsError, match=r"train\.batch_size.*train\.filters"):
            fit(planted(6_000), device="cuda", batch_size=6_000, filters=2_048, max_size="50MB")
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0)


@pytest.mark.skipif(torch.cuda.is_available(), reason="this GPU works")
def test_a_gpu_that_torch_lists_but_cannot_run_is_not_chosen(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    notes = []
    assert choose_device("auto", notes.append).type == "cpu"
    assert "cannot run on the GPU" in notes[0].text
    with pytest.raises(SettingsError, match="cannot run on the GPU"):
        choose_device("cuda")
