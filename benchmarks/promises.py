"""How often a precision promise is missed, in a simulation where the truth is known."""

import argparse
import itertools
from collections.abc import Callable

import numpy as np

from benchmarks.harness import met
from textcnn.base.arrays import Floats1d
from textcnn.errors import SettingsError
from textcnn.evaluation.held_out import HeldOut
from textcnn.evaluation.policy import fit_policy
from textcnn.evaluation.sampling import Sampling
from textcnn.labels.decision import Scores
from textcnn.labels.policy import Targets
from textcnn.labels.space import LabelSpace

TARGET = 0.95
# The chance that an answer is right, by its rank from the surest (0) to the least sure (1)
WORLDS: dict[str, Callable[[Floats1d], Floats1d]] = {
    "easy": lambda rank: 1 - 0.45 * rank**3.5,
    "barely reachable": lambda rank: 0.96 - 0.1 * rank,
    "just out of reach": lambda rank: 0.949 - 0.002 * rank,
}
_LABELS = LabelSpace(("a", "b"))


def simulate(
    world: str, rows: int, repeats: float, draws: int, spot_checks: float = 1.0
) -> tuple[float, float]:
    """The shares of draws with a promise, and with a missed one. `repeats` is the mean copies.

    Of the surer half of the answers, only the share `spot_checks` have labels.
    """
    random = np.random.default_rng(0)
    chance = WORLDS[world]
    everyone = chance(np.linspace(0, 1, 10_001))
    promised = missed = 0
    for _ in range(draws):
        groups = np.repeat(np.arange(rows), random.geometric(1 / repeats, rows))[:rows]
        is_surer = random.random(rows) < spot_checks / (1 + spot_checks)
        sure = chance((random.random(rows) + ~is_surer) / 2)
        truth = (random.random(rows) > sure).astype(np.int64)
        signals = np.tile([1.0, 0, 0, -1], (rows, 1))
        scores = Scores(np.column_stack([sure, 1 - sure])[groups], signals)
        held_out = HeldOut(
            scores,
            truth[groups],
            np.ones(rows, np.bool_),
            Sampling.of(groups, np.where(is_surer, 1 / spot_checks, 1)[groups]),
        )
        try:
            cut = fit_policy(_LABELS, held_out, Targets(TARGET, keep_in_scope=1)).accept["a"]
        except SettingsError:
            continue
        promised += 1
        missed += everyone[everyone >= cut].mean() < TARGET
    return promised / draws, missed / draws


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--draws", type=int, default=2_000)
    draws = parser.parse_args().draws
    print("| world | rows | copies of a text | spot checks | promised | missed | at most 5% |")
    samplings = (1, 1), (2, 1), (5, 1), (20, 1), (1, 0.2), (1, 0.05)
    for world, rows, (repeats, share) in itertools.product(WORLDS, (300, 1_000, 5_000), samplings):
        promised, missed = simulate(world, rows, repeats, draws, share)
        cells = world, rows, repeats, share, f"{promised:.1%}", f"{missed:.1%}", met(missed <= 0.05)
        print("| " + " | ".join(map(str, cells)) + " |", flush=True)


if __name__ == "__main__":
    main()
