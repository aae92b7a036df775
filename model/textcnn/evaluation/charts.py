"""The geometry of the report's line charts. The template draws them as inline SVG."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

Point = tuple[float, float]
# The edges of the plotting area, in pixels
LEFT = 52
RIGHT = 424
TOP = 14
BOTTOM = 234


@dataclass(frozen=True)
class Chart:
    line: list[Point]
    guide: list[Point]  # dashed, for comparison
    x_ticks: list[tuple[float, str]]
    y_ticks: list[tuple[float, str]]


def line_chart(
    points: Sequence[Point], guide: Sequence[Point] = (), *, x_most: float | None = None
) -> Chart:
    """Shares on the y axis; shares on the x axis too, or counts up to `x_most`."""
    lowest = min(y for _, y in [*points, *guide])
    step = next(size for size in (0.01, 0.02, 0.05, 0.1, 0.2) if 1 - 5 * size <= lowest + 1e-9)
    floor = 1 - 5 * step
    span = x_most or 1

    def place(x: float, y: float) -> Point:
        across = x / span
        up = (y - floor) / (1 - floor)
        return round(LEFT + across * (RIGHT - LEFT), 1), round(BOTTOM - up * (BOTTOM - TOP), 1)

    return Chart(
        [place(*point) for point in points],
        [place(*point) for point in guide],
        [(place(x, 1)[0], f"{x:,.0f}" if x_most else f"{x:.0%}") for x in np.linspace(0, span, 5)],
        [(place(0, y)[1], f"{abs(y):.0%}") for y in np.linspace(floor, 1, 6)],
    )
