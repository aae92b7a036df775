"""One self-contained HTML page about a model, for someone who will read nothing else."""

from collections.abc import Sequence
from importlib import resources
from pathlib import Path

import jinja2
import numpy as np
import yaml

from textcnn.evaluation import charts
from textcnn.evaluation.charts import Point, line_chart
from textcnn.evaluation.evaluate import Evaluation
from textcnn.evaluation.findings import automation_curve, driving_phrases, mix_ups
from textcnn.evaluation.metrics import calibration_error, reliability, wilson_interval
from textcnn.files import write_text
from textcnn.text.scripts import SCRIPTS, main_scripts

_MATRIX_CLASSES = 20
_USEFUL_PRECISION = 0.95


def language_of(evaluation: Evaluation, asked: str) -> str:
    scripts = main_scripts(evaluation.classifier.tokenizer.scan(evaluation.data.texts[:1000]))
    chinese = np.mean(scripts == SCRIPTS.index("han")) > 0.5
    return asked if asked != "auto" else "zh" if chinese else "en"


def write_report(
    path: Path, evaluation: Evaluation, language: str = "auto", learning: Sequence[Point] = ()
) -> None:
    """`learning` is macro-F1 against the number of training rows."""
    language = language_of(evaluation, language)
    folder = resources.files("textcnn.evaluation") / "templates"
    wording = yaml.safe_load((folder / "wording.yaml").read_bytes())
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters["percent"] = lambda share: "–" if share is None else f"{share:.1%}"
    metrics, right, accepted = evaluation.metrics, evaluation.right, evaluation.accepted
    model, curve = evaluation.classifier.model, automation_curve(evaluation)
    matrix = np.array(metrics.confusion)[:, :-1]
    errors = matrix.sum(0) + matrix.sum(1) - 2 * matrix.diagonal()
    bins = reliability(evaluation.confidence, right)
    scored = {name: own for name, own in metrics.per_class.items() if own.support}
    page = environment.from_string((folder / "report.html").read_text("utf-8")).render(
        say=lambda key, **values: wording[key][language].format(**values),
        language=language,
        area=charts,
        metrics=metrics,
        baseline=evaluation.baseline,
        validation=model.provenance["validation"],
        version=model.version,
        seen=int(evaluation.seen.sum()),
        accuracy_interval=wilson_interval(int(right.sum()), len(right)),
        has_policy=bool(model.policy.targets),
        accepted=float(accepted.mean()),
        accepted_precision=float(right[accepted].mean()) if accepted.any() else None,
        useful_share=max((x for x, y in curve if y >= _USEFUL_PRECISION), default=0.0),
        weakest=min(scored.items(), key=lambda item: item[1].recall or 0),
        shown=sorted(np.argsort(-errors, kind="stable")[:_MATRIX_CLASSES].tolist()),
        mix_ups=mix_ups(evaluation),
        phrases=driving_phrases(evaluation),
        calibration_error=calibration_error(evaluation.confidence, right),
        calibration=line_chart(
            [(said, true) for said, true, rows in bins if rows >= min(10, len(right) / 10)],
            [(0, 0), (1, 1)],
        ),
        automation=line_chart(curve, [(0, _USEFUL_PRECISION), (1, _USEFUL_PRECISION)]),
        learning=line_chart(learning, x_most=learning[-1][0]) if learning else None,
    )
    write_text(path, page)
