"""Python, JavaScript, Java and the builds for other processors give the same answers."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from core import build
from tests.core import made_up, reference
from tests.support import REASONS, agrees, need
from textcnn import Classifier
from textcnn.text.fields import plain_texts
from textcnn.text.tokenizer import spans

HERE = Path(__file__).parent
FILES = made_up.model_files()
TEXTS_A_MODEL = 2_300


def in_units(text, offset):
    """An offset in code points, as JavaScript and Java count it."""
    return len(text[:offset].encode("utf-16-le", "surrogatepass")) // 2


def explained(why, text):
    for span in why["spans"]:
        part = text[span["field"]] if "field" in span else text
        span.update(start=in_units(part, span["start"]), end=in_units(part, span["end"]))
    for other in why.get("others", ()):
        explained(other, text)
    return why


def expected_answer(model, text):
    (plain,) = plain_texts([text], model.fields)
    scan = model.sections.text.scan([plain])
    return {
        "tokens": [
            [in_units(plain, start), in_units(plain, end), int(key) & 0x7FFFFFFF]
            for start, end, key in zip(*spans(scan), scan.hashes, strict=True)
        ],
        "row": model.predict_proba([text])[0].tolist(),
        "prediction": model.predict([text])[0].as_dict(),
        "why": explained(model.explain(text).as_dict(), text),
    }


@pytest.fixture(scope="module", params=list(FILES))
def case(request, tmp_path_factory):
    """A model, its file, texts as a caller gives them, and Python's answers."""
    path = tmp_path_factory.mktemp("core") / "model.textcnn"
    path.write_bytes(FILES[request.param])
    model = Classifier.load(path)
    texts = made_up.texts(TEXTS_A_MODEL, list(FILES).index(request.param))
    if model.fields:
        texts = [
            dict(zip(model.fields, (x, texts[at - 7]), strict=True)) for at, x in enumerate(texts)
        ]
    return model, path, texts, [expected_answer(model, text) for text in texts]


def printed(*command, **options):
    done = subprocess.run(command, capture_output=True, encoding="utf-8", **options)
    assert done.returncode == 0, done.stderr
    return done.stdout.split("\n")[:-1]


def assert_same(lines, expected):
    for line, answer in zip(lines, expected, strict=True):
        assert agrees(answer, json.loads(line)), (answer, line)


def test_the_committed_wasm_is_small_and_made_from_these_sources():
    assert (build.CORE / "js/source.sha256").read_text().strip() == build.source_hash(), "make js"
    assert (build.CORE / "js/textcnn.wasm").stat().st_size < 300_000


def test_javascript(case, tmp_path):
    model, path, texts, expected = case
    (tmp_path / "texts.json").write_text(json.dumps(texts))
    remarks = map(model.engine.remark, plain_texts(texts, model.fields))
    assert_same(
        printed(need("node"), HERE / "answers.mjs", path, tmp_path / "texts.json"),
        [answer | {"remark": remark} for answer, remark in zip(expected, remarks, strict=True)],
    )


@pytest.fixture(scope="module")
def java(tmp_path_factory):
    javac = need("javac")
    folder = tmp_path_factory.mktemp("java")
    jar = build.build_java(folder / "textcnn.jar")
    printed(javac, "-cp", jar, "-d", folder, HERE / "Answers.java", HERE / "Forgetting.java")
    return need("java"), "-cp", f"{jar}{os.pathsep}{folder}", "Answers"


def test_java(case, java, tmp_path):
    _, path, texts, expected = case
    parts = (text.values() if isinstance(text, dict) else [text] for text in texts)
    lines = (",".join(x.encode("utf-16-be", "surrogatepass").hex() for x in own) for own in parts)
    (tmp_path / "texts").write_text("".join(f"{line}\n" for line in lines))
    assert_same(printed(*java, path, tmp_path / "texts"), expected)


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
def test_java_frees_a_classifier_that_is_never_closed(java):
    (grown_kb,) = printed(*java[:-1], "Forgetting", made_up.RELEASED)
    assert int(grown_kb) < 50_000  # Keeping all 400 would take over 100 MB.


@pytest.mark.parametrize("name", ["released", "tree"])
def test_javascript_and_java_refuse_a_damaged_file(name, java, tmp_path):
    (path := tmp_path / "m").write_bytes(FILES[name][:-1] + bytes([FILES[name][-1] ^ 1]))
    for command in ((need("node"), HERE / "answers.mjs"), java):
        done = subprocess.run([*command, path, path], capture_output=True, text=True)
        assert "cannot be opened: its checksum does not match" in done.stderr


@pytest.fixture(scope="module", params=["arm", "NO_AVX2", "NO_AVX512"])
def other_build(request, tmp_path_factory):
    program = tmp_path_factory.mktemp("other") / "answers"
    if request.param == "arm":
        compiler = [need("aarch64-linux-gnu-gcc"), "-static"]
        return need("qemu-aarch64"), build.compile_core(
            program, HERE / "answers.c", compiler=compiler
        )
    return (
        build.compile_core(
            program, HERE / "answers.c", f"-DTEXTCNN_{request.param}", compiler=[need("cc")]
        ),
    )


def test_other_processors(other_build):
    for seed, (name, content) in enumerate(FILES.items()):
        (path := other_build[-1].with_name(name)).write_bytes(content)
        model = Classifier.load(path)
        texts = made_up.texts(600, seed)
        if model.fields:
            texts = plain_texts([dict.fromkeys(model.fields, text) for text in texts], model.fields)
        given = "\n".join(f"{len(x)} " + " ".join(f"{ord(c):x}" for c in x) for x in texts)
        lines = printed(*other_build, path, input=given)
        for line, text, answer in zip(lines, texts, model.predict(texts), strict=True):
            expected = [
                REASONS.index(answer.reason),
                model.labels.index(answer.label) if answer.label else -1,
                *answer.probabilities.values(),
                *(x for span in model.explain(text).spans for x in span[1:4]),
            ]
            assert agrees(list(map(float, line.split())), expected), text


def test_the_core_computes_what_plain_numpy_does(case):
    model, _, texts, _ = case
    plain = plain_texts(texts[::9], model.fields)
    gaps = np.abs(model.engine.logits(plain) - reference.logits(model.sections, plain))
    # Now and then the two round one response to different steps.
    assert (np.median(gaps) < 2e-4, gaps.max() < 0.03) == (True, True)


def of_parents(task, probabilities, members):
    """The chance that at least one class under each parent applies."""
    if task.is_exclusive:
        return probabilities @ members
    return -np.expm1(np.log(np.maximum(1 - probabilities, 1e-300)) @ members)


def test_a_policy_on_trial_decides_as_the_file_that_holds_it(case):
    model, _, texts, expected = case
    plain = plain_texts(texts, model.fields)
    labels = model.sections.labels
    scores = model.engine.scores(plain)
    trial = model.sections.policy.decide(labels, scores, model.sections.rules)
    assert [REASONS[x] for x in trial.reasons] == [x["prediction"]["reason"] for x in expected]
    assert list(map(set, labels.name_lists(trial.labels))) == [
        set(x["prediction"]["labels"]) for x in expected
    ]
    assert len(set(trial.reasons)) >= 4
    if tree := labels.tree:
        names = [tree.parents[x] if x >= 0 else None for x in trial.parents]
        assert names == [x["prediction"]["sure_parent"] for x in expected]
        shown = [list(x["prediction"]["parents"].values()) for x in expected]
        assert np.allclose(shown, of_parents(labels.task, scores.probabilities, tree.members))
