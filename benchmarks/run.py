"""textcnn against its peers on the nine sets: accuracy, time, size and memory. It resumes."""

from pathlib import Path
from typing import Any

import numpy as np

from benchmarks import accuracy, memory, speed
from benchmarks.harness import NINE, Bench, arguments, bench_from, met

_NAMES = {
    "default": "textcnn", "classic": "textcnn classic", "svm": "SVM", "fasttext": "fastText",
    "lstm": "LSTM", "onnx": "classic on ONNX Runtime", "eager": "classic on eager torch",
}  # fmt: skip


def _runs(bench: Bench, system: str, name: str) -> list[dict[str, Any]]:
    return list(
        filter(None, (bench.stored(f"accuracy/{system}-{name}-{seed}") for seed in range(3)))
    )


def _by_set(bench: Bench, system: str, key: str, seeds: int = 3) -> Any:
    """The mean over seeds for each of the nine sets, or None if a set has no run yet."""
    runs = [_runs(bench, system, name)[:seeds] for name in NINE]
    return (
        np.array([np.mean([run[key] for run in figures]) for figures in runs])
        if all(runs)
        else None
    )


def _report_accuracy(bench: Bench) -> dict[str, Any]:
    means = {
        system: _by_set(bench, system, "macro_f1") for system in accuracy.MAIN + accuracy.EXTRA
    }
    scores = {system: 100 * figures for system, figures in means.items() if figures is not None}
    seeds = {system: min(len(_runs(bench, system, name)) for name in NINE) for system in scores}
    bench.report(
        "accuracy",
        ["system", *NINE, "mean", "seeds"],
        (
            [_NAMES.get(s, s), *(f"{x:.1f}" for x in figures), f"{figures.mean():.2f}", seeds[s]]
            for s, figures in scores.items()
        ),
    )
    targets = []
    for system, rival, least in (
        ("default", "svm", 1.0), ("pretrained", "svm", 2.5),
        ("pretrained@2000", "svm@2000", 4.0), ("1mb", "default", -1.0),
    ):  # fmt: skip
        if system in scores and rival in scores:
            gap = (scores[system] - 100 * _by_set(bench, rival, "macro_f1", seeds[system])).mean()
            targets.append(
                [f"mean of {system} less {rival}", f"{least:+}", f"{gap:+.2f}", met(gap >= least)]
            )
    if {"default", "svm"} <= scores.keys():
        worst = (scores["default"] - scores["svm"]).min()
        size = _by_set(bench, "default", "bytes").max()
        error = _by_set(bench, "default", "calibration_error").mean()
        targets += [
            ["worst set, default less svm", "-0.5", f"{worst:+.2f}", met(worst >= -0.5)],
            ["largest default file, MB", "3", f"{size / 1e6:.2f}", met(size <= 3e6)],
            ["mean calibration error", "0.03", f"{error:.3f}", met(error <= 0.03)],
        ]
    if {"default", "pretrained"} <= scores.keys():
        chinese = scores["pretrained"][:6].mean()
        worst = (scores["pretrained"] - scores["default"]).min()
        targets += [
            ["six Chinese sets, pretrained", "83.5", f"{chinese:.2f}", met(chinese >= 83.5)],
            ["worst set, pretrained less default", "-0.2", f"{worst:+.2f}", met(worst >= -0.2)],
        ]
    for name, published in (("trec", 91.2), ("mr", 76.1)):
        if runs := _runs(bench, "classic", name):
            figures = 100 * np.mean([run["accuracy"] for run in runs])
            targets.append(
                [
                    f"classic accuracy on {name}",
                    f"{published - 1.5:.1f}",
                    f"{figures:.1f}",
                    met(figures >= published - 1.5),
                ]
            )
    bench.report("accuracy-targets", ["measure", "target", "result", ""], targets)
    return scores


def _report_speed(bench: Bench, sets: list[str], scores: dict[str, Any], plot: Path | None) -> None:
    timings = {name: speed.measure(bench, name) for name in sets}
    peaks = memory.measure(bench, sets[0])

    def typical(system: str, key: str) -> float:
        return float(
            np.exp(np.mean([np.log(figures[system][key]) for figures in timings.values()]))
        )

    rows = []
    for system, title in _NAMES.items():
        trained = ["", "", ""]
        if system in scores:
            device = " on a GPU" if _runs(bench, system, NINE[0])[0]["device"] == "cuda" else ""
            first = [_runs(bench, system, name)[0] for name in NINE]
            seconds, size = (np.mean([run[key] for run in first]) for key in ("seconds", "bytes"))
            trained = [
                f"{scores[system].mean():.1f}",
                f"{seconds:.0f}{device}",
                f"{size / 1e6:.1f}",
            ]
        timed = f"{typical(system, 'single_us'):,.1f}", f"{1e6 / typical(system, 'batch_us'):,.0f}"
        rows.append([title, *trained, *timed, f"{peaks[system]:.0f}" if system in peaks else ""])
    header = [
        "system",
        "macro-F1",
        "training, s",
        "file, MB",
        "one text, µs",
        "texts a second",
        "memory, MB",
    ]
    bench.report("systems", header, rows)
    if plot:
        _plot({s: (typical(s, "single_us"), scores[s].mean()) for s in _NAMES if s in scores}, plot)


def _plot(points: dict[str, tuple[float, float]], path: Path) -> None:
    import matplotlib.figure

    axes = matplotlib.figure.Figure((6.4, 3.8), layout="constrained").subplots()
    for system, point in points.items():
        axes.scatter(
            *point, s=70, color="#1f6feb" if system in ("default", "classic") else "#7d8896"
        )
        beside = (-12, -18) if system == "classic" else (8, 4)  # fastText is at its right.
        axes.annotate(_NAMES[system], point, xytext=beside, textcoords="offset points")
    axes.set(
        xscale="log",
        xlabel="microseconds for one text (log scale)",
        ylabel="macro-F1, mean of nine sets",
    )
    axes.margins(0.18, 0.12)
    axes.grid(alpha=0.25)
    axes.spines[["top", "right"]].set_visible(False)
    axes.figure.savefig(path, dpi=110)


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument(
        "--systems", nargs="*", default=accuracy.MAIN, choices=accuracy.MAIN + accuracy.EXTRA
    )
    parser.add_argument("--sets", nargs="+", default=list(NINE))
    parser.add_argument("--seeds", nargs="+", type=int, default=[0, 1, 2])
    parser.add_argument("--no-speed", action="store_true", help="accuracy alone")
    parser.add_argument("--plot", type=Path, help="write accuracy against latency here")
    parsed = parser.parse_args()
    bench = bench_from(parsed)
    tasks = [
        (system, name, seed)
        for seed in parsed.seeds
        for system in parsed.systems
        for name in parsed.sets
    ]
    bench.each(accuracy.measure, tasks)
    scores = _report_accuracy(bench)
    if not parsed.no_speed:
        _report_speed(bench, parsed.sets, scores, parsed.plot)


if __name__ == "__main__":
    main()
