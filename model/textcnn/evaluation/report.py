"""One self-contained HTML page about a model, for someone who will read nothing else."""

from collections.abc import Sequence
from pathlib import Path

import jinja2
import numpy as np

from textcnn.base.files import write_text
from textcnn.errors import has_extra
from textcnn.evaluation import charts
from textcnn.evaluation.charts import Point, line_chart
from textcnn.evaluation.evaluate import Evaluation
from textcnn.evaluation.findings import (
    automation_curve,
    automation_if_asked,
    driving_phrases,
    mix_ups,
)
from textcnn.evaluation.reliability import calibration_error, reliability
from textcnn.evaluation.unmeasured import Unmeasured
from textcnn.evaluation.wording import Sentence, chosen_language

_MATRIX_CLASSES = 12
_CONFUSIONS = 25
_USEFUL_PRECISION = 0.95


def write_report(
    path: Path,
    evaluation: Evaluation | Unmeasured,
    language: str = "auto",
    learning: Sequence[Point] = (),
) -> None:
    """`learning` is macro-F1 against the number of training rows."""
    language = chosen_language(language, evaluation.classifier.scan(evaluation.data.texts[:1000]))
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("textcnn.evaluation"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["percent"] = lambda share: "–" if share is None else f"{share:.1%}"
    environment.globals.update(
        say=lambda key, **values: Sentence(key, values).in_language(language),
        language=language,
        version=evaluation.classifier.version,
        caveats=[caveat.in_language(language) for caveat in evaluation.caveats],
    )
    if isinstance(evaluation, Unmeasured):
        write_text(path, environment.get_template("page.html").render())
    else:
        write_text(path, _rendered(environment.get_template("report.html"), evaluation, learning))


def _rendered(template: jinja2.Template, evaluation: Evaluation, learning: Sequence[Point]) -> str:
    metrics, right = evaluation.metrics, evaluation.right
    model, curve = evaluation.classifier, automation_curve(evaluation)
    matrix = np.array(metrics.confusion)
    bins = reliability(evaluation.confidence, right)
    scored = {name: figures for name, figures in metrics.per_class.items() if figures.support}
    can_ask = not model.policy.targets and has_extra("train")
    return template.render(
        area=charts,
        metrics=metrics,
        baseline=evaluation.baseline,
        validation=model.record.provenance.validation,
        has_unanswered=bool(matrix[:, -1].any()),
        has_several_labels=not evaluation.labels.task.is_exclusive,
        levels=evaluation.levels,
        by_parent=evaluation.by_parent,
        accuracy_interval=evaluation.accuracy_interval,
        has_policy=bool(model.policy.targets),
        delivered=evaluation.automation,
        can_ask=can_ask,
        if_asked=automation_if_asked(evaluation, _USEFUL_PRECISION) if can_ask else None,
        upper_limit=max((x for x, y in curve if y >= _USEFUL_PRECISION), default=0.0),
        weakest=min(scored.items(), key=lambda item: item[1].recall or 0),
        has_matrix=len(metrics.labels) <= _MATRIX_CLASSES,
        rules=evaluation.rules,
        mix_ups=mix_ups(evaluation, _CONFUSIONS),
        phrases=driving_phrases(evaluation),
        calibration_error=calibration_error(evaluation.confidence, right),
        calibration=line_chart(
            [(said, true) for said, true, rows in bins if rows >= min(10, len(right) / 10)],
            [(0, 0), (1, 1)],
        ),
        automation=line_chart(curve, [(0, _USEFUL_PRECISION), (1, _USEFUL_PRECISION)]),
        learning=line_chart(learning, x_most=learning[-1][0]) if learning else None,
    )
