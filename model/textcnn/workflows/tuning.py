"""Searching for better settings, and writing them as a params file."""

from dataclasses import dataclass
from pathlib import Path

import yaml

from textcnn.base.display import percent
from textcnn.base.files import write_text
from textcnn.base.progress import Note, OnProgress
from textcnn.data.dataset import Dataset
from textcnn.settings import Settings
from textcnn.training.tuning import Trial, tune


@dataclass(frozen=True)
class Tuned:
    settings: Settings
    trials: int
    macro_f1: float
    start_macro_f1: float


def tune_to_file(
    data: Dataset,
    settings: Settings,
    output: Path,
    seconds: float,
    most_trials: int | None,
    on_progress: OnProgress,
) -> Tuned:
    def tell_of(trial: Trial) -> None:
        on_progress(
            Note(f"trial: log loss {trial.log_loss:.4f}, macro-F1 {percent(trial.macro_f1)}")
        )

    trials = tune(data, settings.train, seconds, most_trials, tell_of)
    best = min(trials, key=lambda trial: trial.log_loss)
    spelled_out = best.settings.model_copy(update={"preset": "default"})  # Every value is listed.
    tuned = settings.model_copy(update={"train": spelled_out})
    write_text(
        output, yaml.safe_dump(tuned.model_dump(mode="json"), allow_unicode=True, sort_keys=False)
    )
    return Tuned(tuned, len(trials), best.macro_f1, trials[0].macro_f1)
