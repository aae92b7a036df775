"""The figures that `evaluate` gives, as values, as JSON and for the terminal."""

import dataclasses
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from textcnn.base.arrays import Bools1d, Floats1d, Floats2d
from textcnn.base.display import Block, Displayable, Grid, Line, percent
from textcnn.base.wording import Sentence
from textcnn.data.dataset import Dataset
from textcnn.errors import has_extra
from textcnn.evaluation.automation import (
    USEFUL_PRECISION,
    USUAL_PRECISIONS,
    AtPrecision,
    Automation,
    accepted_if_asked,
    automation_curve,
    thinned,
)
from textcnn.evaluation.charts import Point
from textcnn.evaluation.evidence import FEWEST_GROUPS, Evidence, SetAside, reasons_for
from textcnn.evaluation.promises import MissedTarget, missed_targets
from textcnn.evaluation.reliability import calibration_error
from textcnn.inference.classifier import Classifier
from textcnn.labels.decision import LabelArray, Scores
from textcnn.labels.metrics import Interval, Metrics, measure_sets
from textcnn.labels.space import LabelSpace
from textcnn.labels.tree import shown_name

_MATRIX_CLASSES = 12


@dataclass(frozen=True)
class Level:
    level: int
    micro_f1: float
    macro_f1: float


@dataclass(frozen=True)
class RuleUse:
    phrase: str
    label: str | None
    review: bool
    applied: int
    right: int  # of those rows: that have the rule's label or, if it gives none, the model's answer


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation(Displayable):
    """A model's figures on the rows that may measure it. `metrics` has those of each class."""

    classifier: Classifier
    data: Dataset  # only those rows
    evidence: Evidence
    labels: LabelSpace  # the model's classes, then any that it lacks
    truth: LabelArray
    predicted: LabelArray
    confidence: Floats1d
    accepted: Bools1d
    metrics: Metrics
    baseline: Metrics | None
    baseline_seen: int  # rows that the baseline was fitted on
    by_parent: Automation | None  # of the rows that are not accepted but have a sure parent
    scores: Scores
    cross_validated: int  # rows that the model has learnt, and whose scores are out of fold
    stands_in_for: str | None = None  # the version of the model that is shipped, if that is another

    def __repr__(self) -> str:
        figures = f"accuracy {percent(self.accuracy)}, macro-F1 {percent(self.macro_f1)}"
        return f"<Evaluation on {self.metrics.rows:,} rows: {figures}>"

    @property
    def accuracy(self) -> float:
        return self.metrics.accuracy

    @property
    def macro_f1(self) -> float:
        """The mean F1 of the classes that have rows."""
        return self.metrics.macro_f1

    @property
    def micro_f1(self) -> float:
        return self.metrics.micro_f1

    @property
    def right(self) -> Bools1d:
        return self.labels.task.right(self.truth, self.predicted)

    @property
    def levels(self) -> list[Level]:
        """For a tree: the figures when every label is cut to one level, then to two, and so on."""
        if not (tree := self.labels.tree):
            return []
        levels = []
        for depth in range(1, tree.depth + 1):
            nodes, members = tree.level(depth)
            truth, predicted = (
                self.labels.matrix(x) @ members > 0 for x in (self.truth, self.predicted)
            )
            metrics = measure_sets(truth, predicted, nodes, self.evidence.sampling.weights)
            levels.append(Level(depth, metrics.micro_f1, metrics.macro_f1))
        return levels

    @property
    def rules(self) -> list[RuleUse]:
        truth = self.labels.matrix(self.truth)
        right = self.right
        uses = []
        for number, rule in enumerate(self.classifier.sections.rules):
            rows = self.scores.rules == number
            hits = truth[rows, self.labels.names.index(rule.label)] if rule.label else right[rows]
            uses.append(RuleUse(rule.phrase, rule.label, rule.review, len(hits), int(hits.sum())))
        return uses

    @property
    def automation(self) -> Automation:
        """What the model's own thresholds deliver. Without any, it accepts all that it can read."""
        return Automation.of(self.accepted, self.right, self.evidence.sampling)

    @cached_property
    def _whole_curve(self) -> Floats2d:
        acceptable = ~self.labels.are_out_of_scope(self.predicted)
        weights = self.evidence.sampling.weights
        return automation_curve(self.confidence, self.right, acceptable, weights)

    @property
    def curve(self) -> list[Point]:
        return thinned(self._whole_curve)

    @property
    def wanted_precision(self) -> float:
        return self.classifier.sections.policy.targets.precision or USEFUL_PRECISION

    @cached_property
    def by_precision(self) -> dict[float, AtPrecision]:
        """What can be automated at the usual precisions, and at the model's own."""
        precisions = sorted({*USUAL_PRECISIONS, self.wanted_precision})
        return {precision: self._at_precision(precision) for precision in precisions}

    def _at_precision(self, precision: float) -> AtPrecision:
        if_asked = refusal = None
        rows = 0
        if has_extra("train"):
            outcome = accepted_if_asked(self.classifier, self.scores, precision)
            if isinstance(outcome, str):
                refusal = outcome
            else:
                if_asked = Automation.of(outcome, self.right, self.evidence.sampling)
                rows = int(outcome.sum())
        # A policy also leaves out unfamiliar texts, so it can do better than any one threshold.
        policies = [(own.share, own.precision or 0) for own in (self.automation, if_asked) if own]
        shares, reached = np.vstack([self._whole_curve, policies]).T
        at_most = float(shares[reached >= precision - 1e-12].max(initial=0))
        if refusal == "few_rows" and at_most < 0.5 and self.evidence.group_count >= FEWEST_GROUPS:
            refusal = "weak"  # These rows show that more would leave most texts to people.
        return AtPrecision(precision, at_most, if_asked, rows, refusal)

    @property
    def forecast(self) -> AtPrecision | None:
        """For a model without thresholds: what a target of USEFUL_PRECISION would deliver."""
        has_targets = self.classifier.sections.policy.targets
        return None if has_targets else self.by_precision[USEFUL_PRECISION]

    @property
    def hindsight_share(self) -> float:
        """The most that any threshold could accept at `wanted_precision`."""
        return self.by_precision[self.wanted_precision].with_hindsight

    @property
    def missed_targets(self) -> list[MissedTarget]:
        """The model's own targets that these rows fall short of."""
        answers = self.labels, self.truth, self.predicted, self.accepted, self.evidence.sampling
        misses = missed_targets(self.classifier.sections.policy.targets, *answers)
        return [miss for miss in misses if miss.reached is not None]

    @property
    def set_aside(self) -> SetAside:
        """How many of the given rows are not in these figures, for each reason."""
        return self.evidence.set_aside

    @property
    def accuracy_interval(self) -> Interval:
        return self.evidence.sampling.interval(self.right)

    @property
    def unknown_labels(self) -> list[str]:
        return self.metrics.labels[len(self.classifier.labels) :]

    @property
    def absent_labels(self) -> list[str]:
        return [name for name, scored in self.metrics.per_class.items() if not scored.support]

    @property
    def rows_without_answer(self) -> int:
        return int((self.scores.unknown_tokens == self.scores.tokens).sum())

    @property
    def notes(self) -> list[str]:
        return [caveat.in_language("en") for caveat in self.caveats]

    @property
    def caveats(self) -> list[Sentence]:
        """What a reader must know about the figures. The terminal and the report both say it."""
        caveats = [
            Sentence(
                f"misses_{'recall' if miss.label else 'precision'}_"
                f"{'clearly' if miss.is_certain else 'narrowly'}",
                miss._asdict(),
            )
            for miss in self.missed_targets
        ]
        caveats += [Sentence("stand_in")] if self.stands_in_for else []
        if self.cross_validated:
            caveats.append(Sentence("cross_validated", {"rows": self.cross_validated}))
        caveats += [Sentence("weighted")] if np.ptp(self.evidence.sampling.weights) else []
        caveats += reasons_for(self.set_aside)
        if (groups := self.evidence.group_count) < FEWEST_GROUPS:
            caveats.append(Sentence("few_groups", {"groups": groups}))
        if self.baseline_seen:
            caveats.append(Sentence("baseline_seen", {"seen": self.baseline_seen}))
        if unknown := self.unknown_labels:
            count = int(self.labels.matrix(self.truth)[:, -len(unknown) :].any(1).sum())
            caveats.append(Sentence("unknown_labels", {"labels": _listed(unknown), "rows": count}))
        if self.rows_without_answer:
            caveats.append(Sentence("no_label", {"rows": self.rows_without_answer}))
        if self.absent_labels:
            caveats.append(Sentence("absent_labels", {"labels": _listed(self.absent_labels)}))
        return caveats

    def headline(self) -> dict[str, Any]:
        """The JSON of a stage's metrics file."""
        figures: dict[str, Any] = {
            "rows": self.metrics.rows,
            "groups": self.evidence.group_count,
            "accuracy": self.metrics.accuracy,
            "macro_f1": self.metrics.macro_f1,
            "micro_f1": self.metrics.micro_f1,
            "calibration_error": calibration_error(self.confidence, self.right),
            "share_accepted": self.automation.share,
            "automation": dataclasses.asdict(self.automation),
            "rows_without_answer": self.rows_without_answer,
            "rows_seen_in_training": self.set_aside["trained_on"],
            "set_aside": self.set_aside,
        }
        if self.cross_validated:
            figures["cross_validated"] = self.cross_validated
        if self.stands_in_for:
            figures["stands_in_for"] = self.stands_in_for
        if self.accepted.any():
            figures["precision_of_accepted"] = self.automation.precision
        if self.by_parent:
            figures["routed_by_parent"] = dataclasses.asdict(self.by_parent)
        if self.baseline:
            figures["baseline"] = {
                "micro_f1": self.baseline.micro_f1,
                "accuracy": self.baseline.accuracy,
                "macro_f1": self.baseline.macro_f1,
            }
        return figures

    def as_dict(self) -> dict[str, Any]:
        version = {"model_version": self.classifier.version, "unknown_labels": self.unknown_labels}
        if_asked = self.forecast and self.forecast.if_asked
        tree = {"levels": list(map(vars, self.levels))} if self.labels.tree else {}
        return (
            dataclasses.asdict(self.metrics)
            | self.headline()
            | version
            | {
                "accuracy_interval": self.accuracy_interval,
                "targets": self.classifier.sections.policy.targets.as_dict(),
                "missed_targets": [miss._asdict() for miss in self.missed_targets],
                "automation_if_asked": if_asked and vars(if_asked),
                "automation_by_precision": [
                    dataclasses.asdict(one) for one in self.by_precision.values()
                ],
                "automation_with_hindsight": self.hindsight_share,
                "automation_curve": self.curve,
            }
            | tree
            | {"task": self.classifier.task, "rules": list(map(vars, self.rules))}
        )

    def rule_blocks(self) -> list[Block]:
        used = [
            [x.phrase, x.label or "(review)", x.applied, x.right] for x in self.rules if x.applied
        ]
        return [Grid(["rule", "gives", "applied", "right"], used, [2, 3])] if used else []

    def blocks(self) -> list[Block]:
        metrics = self.metrics
        baseline = self.baseline
        delivered = self.automation
        classes = [
            [name, scored.support, *map(percent, (scored.precision, scored.recall, scored.f1))]
            + ([percent(baseline.per_class[name].f1)] if baseline else [])
            for name, scored in metrics.per_class.items()
        ]
        header = ["class", "rows", "precision", "recall", "F1"] + ["baseline F1"] * bool(baseline)
        models = {"textcnn": metrics, "linear baseline (TF-IDF, SVM)": baseline}
        totals = [
            [x, *map(percent, (m.accuracy, m.macro_f1, m.micro_f1))] for x, m in models.items() if m
        ]
        totals += [
            [f"  at level {x.level}", "", percent(x.macro_f1), percent(x.micro_f1)]
            for x in self.levels
        ]
        right = "accuracy" if self.labels.task.is_exclusive else "all labels right"
        routed = self.by_parent
        targets = self.classifier.sections.policy.targets
        thresholds = f"its thresholds for {targets}" if targets else "no thresholds"
        return [
            Grid(header, classes, range(1, 6)),
            *([_confusion_grid(metrics)] if len(metrics.labels) <= _MATRIX_CLASSES else []),
            *self.rule_blocks(),
            Grid([f"on {metrics.rows:,} rows", right, "macro-F1", "micro-F1"], totals, [1, 2, 3]),
            Line(
                f"With {thresholds}, the model accepts {percent(delivered.share)} of these rows, "
                f"and {percent(delivered.precision)} of those are right."
            ),
            *(
                [
                    Line(
                        f"A further {percent(routed.share)} can be routed by a parent, with "
                        f"{percent(routed.precision)} right."
                    )
                ]
                if routed
                else []
            ),
        ]


def _confusion_grid(metrics: Metrics) -> Grid:
    width = len(metrics.labels) + any(row[-1] for row in metrics.confusion)
    counts = zip(metrics.labels, metrics.confusion, strict=True)
    header = ["true \\ predicted", *metrics.labels, "(none)"][: width + 1]
    return Grid(header, [[name, *row[:width]] for name, row in counts], range(1, width + 1))


def _listed(labels: list[str], most: int = 20) -> str:
    return ", ".join(map(shown_name, labels[:most])) + ", ..." * (len(labels) > most)
