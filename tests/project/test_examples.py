"""The Python in the docs and in the docstrings runs, and gives what it says."""

import csv
import doctest
import importlib
import re
import shutil

import pytest

import textcnn
from tests.support import FEEDBACK, ROOT

MODULES = [
    ".".join(path.relative_to(ROOT / "model").with_suffix("").parts)
    for path in sorted(ROOT.glob("model/**/*.py"))
    if ">>> " in path.read_text("utf-8")
]
SNIPPET = re.compile(r"```python\n(.*?)```", re.DOTALL)
PAGES = [
    p for p in (*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")) if SNIPPET.search(p.read_text("utf-8"))
]


@pytest.fixture(scope="module")
def example_model():
    return textcnn.train(FEEDBACK)


@pytest.fixture
def names(example_model, tmp_path, monkeypatch):
    """The files and the variables that examples may take for granted."""
    monkeypatch.chdir(tmp_path)
    shutil.copy(FEEDBACK, tmp_path)
    shutil.copytree(ROOT / "examples", "examples")
    example_model.save("feedback.textcnn")
    texts, labels = zip(
        *list(csv.reader(FEEDBACK.read_text("utf-8").splitlines()))[1:], strict=True
    )
    return {"textcnn": textcnn, "clf": example_model, "texts": list(texts), "labels": list(labels)}


@pytest.mark.parametrize("name", MODULES)
def test_docstring_examples(name, names):
    failed, tried = doctest.testmod(importlib.import_module(name), extraglobs=names)
    assert (failed, tried > 0) == (0, True)


def test_every_public_function_documents_its_parameters_and_has_an_example():
    methods = ("load", "save", "predict", "predict_proba", "explain")
    functions = [getattr(textcnn, name) for name in textcnn.__all__ if name.islower()]
    for function in functions + [getattr(textcnn.Classifier, name) for name in methods]:
        code = function.__code__
        parameters = set(code.co_varnames[: code.co_argcount + code.co_kwonlyargcount])
        assert set(re.findall(r"^ +(\w+): ", function.__doc__, re.M)) >= parameters - {
            "self",
            "cls",
        }
        assert ">>> " in function.__doc__


@pytest.mark.parametrize("page", PAGES, ids=lambda path: path.name)
def test_a_pages_snippets_run_in_order(page, names, cli):
    text = page.read_text("utf-8")
    variables = {}
    if ".onnx" in text:
        assert cli("export", "feedback.textcnn", "--format", "onnx", "-o", "m.onnx").status == 0
    for snippet in SNIPPET.findall(text):
        if "pyspark" not in snippet:  # tests/tables runs that one.
            exec(snippet, variables)
    assert "textcnn" in variables
