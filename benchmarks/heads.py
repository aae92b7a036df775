"""What each head is worth: the macro-F1 on validation rows of each alone, and without each."""

import functools

import numpy as np
import torch

from benchmarks.harness import NINE, Bench, arguments, bench_from
from textcnn.base.progress import ignore
from textcnn.settings import train_settings
from textcnn.training.calibration import fit_mix
from textcnn.training.corpus import split_corpus
from textcnn.training.devices import one_thread, seeded
from textcnn.training.validating import validate

CHOICES = {
    "All three": ("cnn", "svm", "bayes"),
    "Without the CNN": ("svm", "bayes"),
    "Without the SVM": ("cnn", "bayes"),
    "Without naive Bayes": ("cnn", "svm"),
    "The CNN alone": ("cnn",),
    "The SVM alone": ("svm",),
    "Naive Bayes alone": ("bayes",),
}


def _scores(bench: Bench, name: str, seed: int) -> dict[str, float]:
    """The heads are trained once. Each choice of them is then weighed anew."""
    settings = train_settings({"seed": seed})
    device = torch.device(bench.device)
    corpus = split_corpus(bench.rows(name), settings, None)
    with seeded(seed, device), one_thread():
        each = [
            heads.held_logits() for heads in validate(corpus, settings, device, ignore, {}).models
        ]
    scores = {}
    for choice, names in CHOICES.items():
        logits = {head: np.vstack([fold[head] for fold in each]) for head in names}
        mix = fit_mix(logits, corpus.targets[corpus.validation], corpus.labels.task)
        scores[choice] = 100 * corpus.validation_macro_f1(mix.of(logits))
    return scores


def scores(bench: Bench, name: str, seed: int) -> dict[str, float]:
    return bench.once(f"heads/{name}-{seed}", functools.partial(_scores, bench, name, seed))


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--seeds", nargs="+", type=int, default=[0, 1, 2])
    parsed = parser.parse_args()
    bench = bench_from(parsed)
    bench.each(scores, [(name, seed) for seed in parsed.seeds for name in NINE])
    rows = []
    for choice in CHOICES:
        means = [np.mean([scores(bench, x, seed)[choice] for seed in parsed.seeds]) for x in NINE]
        rows.append([choice, *(f"{mean:.1f}" for mean in (*means, np.mean(means)))])
    bench.report("heads", ["heads", *NINE, "mean"], rows)


if __name__ == "__main__":
    main()
