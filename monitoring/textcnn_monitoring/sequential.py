"""A test of a share against its target that may be run every day, on all the labels so far.

It compares the likelihood of a share that is lower from some day on with that of the target, and
averages the ratio over those days and over sizes of the fall. While the target is met, that average
reaches 1 / risk with a chance of at most `risk`, however often it is tested (Ville's inequality).
"""

import math
from collections.abc import Sequence

import numpy as np

_ODDS_RATIOS = np.array([1.15, 1.5, 4])  # by which mistakes may have become likelier
_WEIGHTS = np.array([0.1, 0.7, 0.2])
# A version most often misses its target from the start. The risk is for ninety days.
_FIRST_DAY = 0.5
_A_LATER_DAY = 0.5 / 90
_RECOVERED = math.log(100)


def missed_runs(
    counts: Sequence[tuple[float, float]], target: float, limit: float, risk: float
) -> list[tuple[int, int | None]]:
    """Return the first day of each run that misses the target, and the day after it, or None.

    `counts` are each day's hits and trials. A run begins only with a share under `limit`. It ends
    when later days are a hundred times likelier under the target than under a miss.
    """
    hits, trials = np.cumsum([(0, 0), *counts], axis=0).T
    ratios = np.outer(trials - hits, np.log(_ODDS_RATIOS))  # logarithms, (days + 1, sizes)
    ratios -= np.outer(trials, np.log1p((1 - target) * (_ODDS_RATIOS - 1)))
    runs: list[tuple[int, int | None]] = []
    start = size = 0
    for day in range(1, len(hits)):
        since = ratios[day] - ratios[start:day]  # for each day on which the share may have changed
        if runs and runs[-1][1] is None:
            if since[:, size].min() <= -_RECOVERED:
                start += int(since[:, size].argmin())
                runs[-1] = runs[-1][0], start
            continue
        since += np.log(np.outer([_FIRST_DAY, *[_A_LATER_DAY] * (len(since) - 1)], _WEIGHTS))
        onset, likeliest = divmod(int(since.argmax()), len(_WEIGHTS))
        onset += start
        is_low = hits[day] - hits[onset] < limit * (trials[day] - trials[onset])
        if is_low and np.logaddexp.reduce(since, axis=None) >= -math.log(risk):
            runs.append((onset, None))
            start, size = day, min(likeliest, 1)
    return runs
