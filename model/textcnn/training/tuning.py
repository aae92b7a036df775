"""Searching for settings within a time budget, on validation rows alone."""

import time
from collections.abc import Callable
from dataclasses import dataclass

import optuna

from textcnn.base.progress import Event
from textcnn.data.dataset import Dataset
from textcnn.errors import SettingsError
from textcnn.settings import TrainSettings
from textcnn.training.recipe import train

_WIDTHS = {"1/2": (1, 2), "1/2/3": (1, 2, 3), "2/3/4": (2, 3, 4), "3/4/5": (3, 4, 5)}


@dataclass(frozen=True)
class Trial:
    settings: TrainSettings
    log_loss: float  # what is minimised: it is far less noisy than macro-F1
    macro_f1: float


def tune(
    data: Dataset,
    start: TrainSettings,
    seconds: float,
    most_trials: int | None,
    on_trial: Callable[[Trial], None],
) -> list[Trial]:
    """Every finished trial. The first is `start`; a trial that meets the deadline is dropped."""
    deadline = time.monotonic() + seconds
    trials = list[Trial]()

    def watch_clock(_: Event) -> None:
        if time.monotonic() > deadline:
            raise optuna.TrialPruned

    def objective(trial: optuna.Trial) -> float:
        settings = start.model_copy(update=_suggest(trial) if trial.number else {})
        checkpoint = train(data, settings.model_copy(update={"refit": False}), watch_clock)
        labels = checkpoint.labels
        logits = checkpoint.validation_logits
        truth = labels.numbers(data.labels)[checkpoint.validation_rows]
        loss = labels.task.log_loss(logits, labels.targets(truth))[0] / len(truth)
        trials.append(
            Trial(settings, loss, labels.task.macro_f1(truth, labels.task.answers(logits)))
        )
        on_trial(trials[-1])
        return loss

    optuna.logging.set_verbosity(optuna.logging.CRITICAL)
    study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=start.seed))
    study.optimize(objective, n_trials=most_trials, timeout=seconds)
    if not trials:
        raise SettingsError(f"Not one training finished in {seconds:g} seconds. Raise --timeout.")
    return trials


def _suggest(trial: optuna.Trial) -> dict[str, object]:
    return {
        "widths": _WIDTHS[trial.suggest_categorical("widths", list(_WIDTHS))],
        "filters": trial.suggest_categorical("filters", [64, 128, 256]),
        "embedding_dim": trial.suggest_categorical("embedding_dim", [64, 128]),
        "dropout": round(trial.suggest_float("dropout", 0, 0.5), 2),
        "token_dropout": round(trial.suggest_float("token_dropout", 0, 0.1), 2),
        "adversarial": round(trial.suggest_float("adversarial", 0, 0.2), 2),
        "learning_rate": round(trial.suggest_float("learning_rate", 2e-3, 1.2e-2, log=True), 4),
        "imbalance": trial.suggest_categorical("imbalance", ["weights", "sampling", "none"]),
    }
