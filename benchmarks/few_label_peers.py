"""SetFit and model2vec on the rows in a JSON file. Prints their answers, sizes and speeds.

It runs in an environment of its own, since SetFit needs an older transformers than textcnn does.
"""

import json
import sys
import tempfile
import time
from pathlib import Path
from typing import Any


def setfit(encoder: str, texts: list[str], labels: list[str], folder: str) -> Any:
    from datasets import Dataset
    from setfit import SetFitModel, Trainer, TrainingArguments

    model = SetFitModel.from_pretrained(encoder)
    # 20 pairs of each kind for a row, as in SetFit's paper, but no more than a CPU gets through
    arguments = TrainingArguments(
        output_dir=f"{folder}/work",
        num_iterations=20,
        max_steps=min(len(texts) * 40 // 16, 300),
        save_strategy="no",
        report_to="none",
    )
    rows = Dataset.from_dict({"text": texts, "label": labels})
    Trainer(model=model, args=arguments, train_dataset=rows).train()
    model.save_pretrained(f"{folder}/model")
    return model


def model2vec(encoder: str, texts: list[str], labels: list[str], folder: str) -> Any:
    """With logistic regression, since its own classifier learns little from so few rows."""
    from model2vec.distill import distill
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import FunctionTransformer, StandardScaler

    static = distill(encoder)
    static.save_pretrained(f"{folder}/model")
    steps = FunctionTransformer(static.encode), StandardScaler(), LogisticRegression(max_iter=1000)
    return make_pipeline(*steps).fit(texts, labels)


def main() -> None:
    job = json.loads(Path(sys.argv[1]).read_bytes())
    with tempfile.TemporaryDirectory() as folder:
        start = time.perf_counter()
        train = {"setfit": setfit, "model2vec": model2vec}[job["peer"]]
        model = train(job["encoder"], job["texts"], job["labels"], folder)
        trained = time.perf_counter()
        answers = [str(label) for label in model.predict(job["asked"])]
        microseconds = 1e6 * (time.perf_counter() - trained) / len(answers)
        size = sum(x.stat().st_size for x in Path(folder, "model").rglob("*") if x.is_file())
    result = {"answers": answers, "bytes": size, "seconds": trained - start, "us": microseconds}
    Path(sys.argv[2]).write_text(json.dumps(result))


if __name__ == "__main__":
    main()
