"""One self-contained HTML page about a model, for someone who will read nothing else."""

from collections.abc import Sequence
from pathlib import Path

import jinja2
import numpy as np

from textcnn.base.files import write_text
from textcnn.base.wording import Sentence
from textcnn.evaluation import charts
from textcnn.evaluation.charts import Point, line_chart
from textcnn.evaluation.evaluate_outcome import Evaluation
from textcnn.evaluation.evidence import FEWEST_GROUPS
from textcnn.evaluation.findings import FEWEST_OF_A_CLASS, driving_phrases, hardest_class, mix_ups
from textcnn.evaluation.reliability import calibration_error, reliability
from textcnn.evaluation.unmeasured import Unmeasured
from textcnn.labels.tree import shown_name
from textcnn.text.scripts import chosen_language

_MATRIX_CLASSES = 12
_CONFUSIONS = 25
_RULES = 50


def write_report(
    path: Path,
    evaluation: Evaluation | Unmeasured,
    language: str = "auto",
    learning: Sequence[Point] = (),
) -> None:
    """`learning` is macro-F1 against the number of training rows."""
    language = chosen_language(
        language, evaluation.classifier.sections.text.scan(evaluation.data.texts[:1000])
    )
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("textcnn.evaluation"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["percent"] = lambda share: "–" if share is None else f"{share:.1%}"
    environment.filters["rough_percent"] = _rough_percent
    environment.filters["named"] = shown_name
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


def _rough_percent(share: float) -> str:
    """Return whole percents, except near 0% and 100%, where they would hide the difference."""
    return f"{share:.1%}" if 0 < share < 0.095 or 0.995 <= share < 1 else f"{share:.0%}"


def _rendered(template: jinja2.Template, evaluation: Evaluation, learning: Sequence[Point]) -> str:
    metrics = evaluation.metrics
    right = evaluation.right
    model = evaluation.classifier
    matrix = np.array(metrics.confusion)
    wanted = evaluation.wanted_precision
    bins = reliability(evaluation.confidence, right)
    used = sorted(
        (rule for rule in evaluation.rules if rule.applied), key=lambda rule: -rule.applied
    )
    return template.render(
        area=charts,
        metrics=metrics,
        baseline=evaluation.baseline,
        validation=model.file.record.provenance.validation,
        has_unanswered=bool(matrix[:, -1].any()),
        has_several_labels=not evaluation.labels.task.is_exclusive,
        levels=evaluation.levels,
        by_parent=evaluation.by_parent,
        accuracy_interval=evaluation.accuracy_interval,
        targets=model.sections.policy.targets,
        rests_on=model.sections.policy.rests_on,
        delivered=evaluation.automation,
        accepted_rows=int(evaluation.accepted.sum()),
        accepted_right=int(right[evaluation.accepted].sum()),
        accepts_few=evaluation.evidence.sampling[evaluation.accepted].group_count < FEWEST_GROUPS,
        right_rows=int(right.sum()),
        groups=evaluation.evidence.group_count,
        has_few_rows=evaluation.evidence.group_count < FEWEST_GROUPS,
        by_precision=evaluation.by_precision.values(),
        fewest_rows=FEWEST_GROUPS,
        forecast=evaluation.forecast,
        wanted=wanted,
        upper_limit=evaluation.hindsight_share,
        hardest=hardest_class(evaluation),
        fewest_of_a_class=FEWEST_OF_A_CLASS,
        has_matrix=len(metrics.labels) <= _MATRIX_CLASSES,
        rules=used[:_RULES],
        rules_not_listed=len(used[_RULES:]),
        rules_unused=len(model.sections.rules) - len(used),
        mix_ups=mix_ups(evaluation, _CONFUSIONS),
        phrases=driving_phrases(evaluation),
        calibration_error=calibration_error(evaluation.confidence, right),
        calibration=line_chart(
            [(said, true) for said, true, rows in bins if rows >= min(10, len(right) / 10)],
            [(0, 0), (1, 1)],
        ),
        automation=line_chart(evaluation.curve, [(0, wanted), (1, wanted)]),
        learning=line_chart(learning, x_most=learning[-1][0]) if learning else None,
    )
