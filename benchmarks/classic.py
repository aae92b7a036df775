"""What each difference from Kim's (2014) CNN-rand is worth to the classic preset on trec."""

import functools
import re
from typing import Any

import numpy as np

from benchmarks.harness import Bench, arguments, bench_from, on_all_rows
from textcnn.data.dataset import Dataset

_KIMS = {
    "300 dimensions, 100 filters": {"embedding_dim": 300, "filters": 100},
    "words seen once are kept": {"min_freq": 1},
    "90% of the rows": {"validation_share": 0.1},
    "letter case is kept": {"cased": True},
    "no class weights": {"imbalance": "none"},
}
VARIANTS: dict[str, dict[str, Any]] = {
    "classic": {},
    **_KIMS,
    "all five": {key: value for change in _KIMS.values() for key, value in change.items()},
}


def _cased(rows: Dataset) -> Dataset:
    """Capitals spelled out, so that they outlive the tokeniser's folding."""
    return Dataset.of((re.sub("[A-Z]", r"qq\g<0>", text) for text in rows.texts), rows.labels)


def _accuracy(bench: Bench, variant: str, seed: int) -> float:
    options = dict(VARIANTS[variant])
    rows = bench.rows("trec")
    test = bench.rows("trec", "test")
    if options.pop("cased", False):
        rows = _cased(rows)
        test = _cased(test)
    return on_all_rows(bench.train(rows, preset="classic", seed=seed, **options), test).accuracy


def accuracy(bench: Bench, variant: str, seed: int) -> float:
    key = f"classic/{''.join(filter(str.isalnum, variant))}-{seed}"
    return bench.once(key, functools.partial(_accuracy, bench, variant, seed))


def main() -> None:
    bench = bench_from(arguments(__doc__).parse_args())
    runs = bench.each(accuracy, [(variant, seed) for variant in VARIANTS for seed in range(3)])
    rows = (
        [variant, f"{seeds.mean():.1f}", f"{seeds.min():.1f} to {seeds.max():.1f}"]
        for variant, seeds in zip(VARIANTS, 100 * np.reshape(runs, (-1, 3)), strict=True)
    )
    bench.report("classic", ["variant", "accuracy", "three seeds"], rows)


if __name__ == "__main__":
    main()
