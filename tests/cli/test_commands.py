import csv
import json
import signal
import subprocess
import tracemalloc
from pathlib import Path

import openpyxl
import pytest
import typer
import yaml

from tests.support import FEEDBACK, QUICK_FLAGS, ROOT, command, hear_ctrl_c, planted
from textcnn import errors
from textcnn.settings import Settings, load_settings
from textcnn_cli.app import app


def leaves(group, path=()):
    for name, own in group.commands.items():
        yield from leaves(own, (*path, name)) if hasattr(own, "commands") else [(*path, name)]


@pytest.mark.parametrize("path", list(leaves(typer.main.get_command(app))), ids=" ".join)
def test_every_command_has_an_example_and_json(cli, path):
    shown = cli(*path, "--help").out
    assert "Example:" in shown
    assert "--json" in shown


def test_train_predict_explain_evaluate_and_info(cli):
    trained = cli("train", FEEDBACK, "-o", "m.textcnn", "--json", *QUICK_FLAGS)
    assert 0 < trained.json["macro_f1"] <= 1
    assert "text from column 'text'" in trained.err
    assert "290 rows in 6 classes" in trained.err
    first, empty = cli("predict", "m.textcnn", "快递还没到", "", "--json").lines
    assert list(first) == [
        "label",
        "probabilities",
        "decision",
        "reason",
        "oov_rate",
        "labels",
        "rule",
    ]
    assert (first["label"], empty["label"], empty["reason"]) == ("物流", None, "empty")
    explained = cli("explain", "m.textcnn", "快递还没到", "--json").json
    assert explained["baseline"] + sum(s["score"] for s in explained["spans"]) == pytest.approx(
        explained["logit"], abs=1e-4
    )
    assert "= logit" in cli("explain", "m.textcnn", "快递还没到").out
    measured = cli("evaluate", "m.textcnn", FEEDBACK, "--train", FEEDBACK, "--json")
    assert (measured.json["macro_f1"], measured.json["set_aside"]["trained_on"]) == (None, 290)
    Path("new.csv").write_text("text,label\n包裹停在中转站,物流\n你们态度太差,投诉\n", "utf-8")
    assert "linear baseline" in cli("evaluate", "m.textcnn", "new.csv", "--train", FEEDBACK).out
    facts = cli("info", "m.textcnn", "--json").json
    assert (facts["version"], facts["parameters"]["filters"]) == (trained.json["version"], 32)
    assert facts["data_hash"] in cli("info", "m.textcnn").out


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["train", "absent.csv", "-o", "m"], ["absent.csv", "No such file"]),
        (
            ["train", FEEDBACK, "-o", "m", "--label", "类别"],
            ["类别", "text (1), label (2)", "--label"],
        ),
        (["train", FEEDBACK, "-o", "m", "--set", "train.sed=1"], ["train.sed", "seed"]),
        (["train", FEEDBACK, "-o", "m", "--set", "train.dropout=2"], ["train.dropout is 2"]),
        (["train", FEEDBACK, "-o", "m", "--max-size", "small"], ["train.max_size"]),
        (["train", FEEDBACK, "-o", FEEDBACK], ["also an input"]),
        (["train", FEEDBACK, "-o", "."], ["folder"]),
        (["predict", FEEDBACK, "好"], ["feedback.csv", "not a textcnn file"]),
        (["predict", "MODEL", "--file", FEEDBACK, "-o", "out.pdf"], ["out.pdf", ".xlsx"]),
        (["explain", "MODEL", "好", "--for", "无"], ["no class '无'", "物流"]),
        (["policy", "MODEL", "-o", "m", "--recall", "投诉"], ["LABEL=0.9"]),
        (["policy", "MODEL", "-o", "m", "--precision", "95"], ["precision is 95"]),
        (["check", "MODEL", "file:///etc/hostname"], ["not an address"]),
    ],
)
def test_bad_input_gets_one_message_and_no_output(cli, model_path, tmp_path, arguments, words):
    result = cli(*(model_path if own == "MODEL" else own for own in arguments))
    assert result.refused(*words), result
    assert not list(tmp_path.iterdir())


def test_a_missing_extra_names_the_install_command(cli, monkeypatch):
    monkeypatch.setitem(errors._EXTRA_MODULES, "train", ("not_installed_here",))
    assert cli("train", FEEDBACK, "-o", "m").refused('pip install ".[train]"')


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_training_leaves_the_previous_model_whole(tmp_path, number):
    (model := tmp_path / "m.textcnn").write_bytes(b"the previous model")
    line = command(
        "train",
        FEEDBACK,
        "-o",
        model,
        "--set",
        "train.max_epochs=9999",
        "--set",
        "train.patience=9999",
    )
    with subprocess.Popen(
        line, stderr=subprocess.PIPE, text=True, preexec_fn=hear_ctrl_c
    ) as process:
        next(said for said in process.stderr if "epoch 2" in said)
        process.send_signal(number)
        assert "Traceback" not in process.stderr.read()
    assert process.returncode == 128 + number
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"the previous model"]


def test_standard_input_is_a_text_a_line(model_path):
    done = subprocess.run(
        command("predict", model_path, "--json"),
        input="快递,太慢了吧\n\n做工,实在不行\n".encode("gbk"),
        capture_output=True,
    )
    assert [json.loads(line)["label"] for line in done.stdout.splitlines()] == [
        "物流",
        None,
        "质量",
    ]


def test_markup_and_control_codes_are_printed_as_text(cli, model_path):
    for verb in ("predict", "explain"):
        printed = cli(verb, model_path, "[/bold]快递\x1b[2J").out
        assert "[/bold]快递 [2J" in printed


TABLE = [
    ["id", "text", "label", "confidence"],
    ["007", "快递太慢", "x", "-5"],
    ["008", "=1+1", "", "@SUM(A1)"],
    ["009", "", "y", "<r>a</r>"],
]


@pytest.fixture
def scored(cli, model_path, tmp_path):
    def score(ending):
        with (tmp_path / "in.csv").open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows(TABLE)
        assert (
            cli("predict", model_path, "--file", "in.csv", "-o", f"out.{ending}", "--json").json[
                "rows"
            ]
            == 3
        )
        return tmp_path / f"out.{ending}"

    return score


def test_csv_output_opens_in_excel_and_runs_nothing(scored):
    path = scored("csv")
    assert path.read_bytes().startswith(b"\xef\xbb\xbf")
    rows = list(csv.reader(path.read_text("utf-8-sig").splitlines()))
    assert rows[0][:6] == [*TABLE[0], "predicted_label", "confidence_2"]
    assert [row[:5] for row in rows[1:]] == [
        ["007", "快递太慢", "x", "-5", "物流"],
        ["008", "'=1+1", "", "'@SUM(A1)", ""],
        ["009", "", "y", "<r>a</r>", ""],
    ]


def test_xlsx_and_jsonl_output_keep_every_cell(scored):
    cells = [row[:4] for row in openpyxl.load_workbook(scored("xlsx")).active.iter_rows()]
    assert [[cell.value or "" for cell in row] for row in cells] == TABLE
    assert "f" not in {cell.data_type for row in cells for cell in row}
    records = list(map(json.loads, scored("jsonl").read_text("utf-8").splitlines()))
    assert [list(record.values())[:4] for record in records] == TABLE[1:]
    assert records[0]["probabilities"]["物流"] == records[0]["confidence_2"]


def test_a_bad_row_late_in_a_file_leaves_no_output(cli, model_path, tmp_path):
    (tmp_path / "in.csv").write_text("id,text\n" + "1,快递\n" * 5_000 + "2,a,b\n", "utf-8")
    assert cli("predict", model_path, "--file", "in.csv", "-o", "out.csv").refused("Row 5002")
    assert [path.name for path in tmp_path.iterdir()] == ["in.csv"]


def test_memory_does_not_grow_with_the_rows(cli, model_path, tmp_path):
    peaks = []
    for rows in (5_000, 5_000, 25_000):
        (tmp_path / "in.txt").write_text(("快递" * 40 + "\n") * rows, "utf-8")
        tracemalloc.start()
        assert cli("predict", model_path, "--file", "in.txt", "-o", "out.csv").status == 0
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < 1.1 * peaks[1]


def test_params_yaml_lists_every_default():
    listed = yaml.safe_load((ROOT / "params.yaml").read_bytes())
    assert {k: set(v) for k, v in listed.items()} == {
        k: set(v) for k, v in Settings().model_dump().items()
    }
    assert load_settings(ROOT / "params.yaml") == Settings()


def test_a_preset_fills_in_what_the_user_did_not_choose(tmp_path):
    assert load_settings(ROOT / "params.yaml", ["train.preset=classic"]).train.filters == 256
    (path := tmp_path / "p.yaml").write_text(
        "train: {preset: classic, filters: 128, learning_rate: 2e-3}"
    )
    chosen = load_settings(path).train
    assert (chosen.filters, chosen.widths, chosen.learning_rate) == (128, (3, 4, 5), 0.002)


def test_tune_writes_a_file_that_train_reads(cli, tmp_path):
    planted(200, noise=0.2).save(tmp_path / "rows.jsonl")
    tuned = cli("tune", "rows.jsonl", "--trials", 3, "-o", "p.yaml", "--json", *QUICK_FLAGS).json
    assert tuned["trials"] == 3
    assert cli("train", "rows.jsonl", "--params", "p.yaml", "-o", "m").status == 0
    assert cli("info", "m", "--json").json["parameters"] == tuned["train"]
    endless = ["--set", "train.max_epochs=9999", "--set", "train.patience=9999"]
    assert cli("tune", "rows.jsonl", "--timeout", 1, *endless).refused("--timeout")


def test_every_command_that_measures_refuses_the_wrong_label_column(cli, model_path):
    wrong = FEEDBACK, "--text", "label", "--label", "text"
    Path("other.csv").write_text("text,label\n快递,a\n掉色,b\n", "utf-8")
    assert cli("compare", "none", model_path, "other.csv").refused("is a class of the model")
    assert cli(
        "policy", model_path, "--threshold", "投诉=0.3", "--data", "other.csv", "-o", "p"
    ).refused("--label")
    assert cli("evaluate", model_path, *wrong).refused("--label")


def test_an_empty_text_can_be_explained_for_a_class(cli, model_path):
    assert "= logit" in cli("explain", model_path, "", "--for", "投诉").out
