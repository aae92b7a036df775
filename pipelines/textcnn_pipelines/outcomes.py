"""What came of a run, for a person and as JSON."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from textcnn.base.display import Block, Line, percent
from textcnn_pipelines.jobs import Job
from textcnn_pipelines.local_run import Output


@dataclass(frozen=True)
class Outcome:
    message: str
    document: Mapping[str, Any]

    @classmethod
    def of_submission(cls, ids: Mapping[str, str]) -> "Outcome":
        return cls("Submitted: " + ", ".join(f"{key} {value}" for key, value in ids.items()), ids)

    @classmethod
    def of_local_run(cls, job: Job, outputs: Mapping[str, Output]) -> "Outcome":
        if job.pipeline == "batch":
            rows = int(outputs["Output"].value)
            return cls(
                f"Wrote {rows:,} rows to {job.output}.", {"rows": rows, "output": job.output}
            )
        if job.pipeline == "monitoring":
            return cls(outputs["Output"].value, {"verdict": outputs["Output"].value})
        gate, metrics = outputs["comparison"].metadata, outputs["metrics"].metadata
        published = outputs["model"].metadata["version"] if gate["verdict"] == "promote" else None
        fate = (
            f"Published {published} to {job.registry_uri}."
            if published
            else "Nothing was published."
        )
        return cls(
            f"Test macro-F1 {percent(metrics['macro_f1'])}. Verdict: {gate['verdict']}. "
            f"{' '.join(gate['reasons'])} {fate}",
            {
                "verdict": gate["verdict"],
                "reasons": gate["reasons"],
                "published": published,
                "metrics": metrics,
                "model": outputs["model"].value,
                "report": outputs["report"].value,
            },
        )

    def as_dict(self) -> dict[str, Any]:
        return dict(self.document)

    def blocks(self) -> list[Block]:
        return [Line(self.message)]
