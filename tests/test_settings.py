import pytest
import yaml

from tests.support import ROOT
from textcnn.settings import CLASSIC, Settings, TrainSettings, load_settings


def test_a_stated_value_beats_the_preset_even_if_it_is_the_usual_default(tmp_path):
    params = yaml.safe_load((ROOT / "params.yaml").read_bytes())
    params["train"] |= {"filters": 128, "ngram_head": True}
    (path := tmp_path / "params.yaml").write_text(yaml.safe_dump(params))
    train = load_settings(path, train={"preset": "classic"}).train
    assert (train.filters, train.ngram_head, train.widths) == (128, True, (3, 4, 5))


@pytest.mark.parametrize("name", CLASSIC)
def test_the_comments_in_params_yaml_give_both_presets_values(name):
    lines = (ROOT / "params.yaml").read_text("utf-8").splitlines()
    (comment,) = [x.partition("# ")[2] for x in lines if x.startswith(f"  {name}: null")]
    said = [TrainSettings(**{name: yaml.safe_load(x)}) for x in comment.split(", or ")]
    presets = [Settings().train, load_settings(train={"preset": "classic"}).train]
    assert [getattr(x, name) for x in said] == [getattr(x, name) for x in presets]
