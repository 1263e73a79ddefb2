"""The paths that need pretrained networks, which are fetched from the model hub on first use."""

import numpy as np
import pandas as pd
import pytest

from gan.backbones import pretrained
from mien.demo.faces import draw_face
from mien.models import load_editor, load_judge, load_predictor
from mien_io.errors import MienError


@pytest.fixture(scope="module")
def few(drawn, tmp_path_factory, absent):
    try:
        pretrained("resnet18.a1_in1k")
    except MienError:
        absent("the model hub cannot be reached")
    labels = tmp_path_factory.mktemp("few") / "labels.csv"
    scores = pd.read_csv(drawn[1]).head(24)[["stimulus", "dominant"]]
    scores.assign(stern=(scores["dominant"] > 0).astype(int)).to_csv(labels, index=False)
    return drawn[0], "--labels", labels


def test_the_default_editor_learns_from_guides_that_are_not_its_judge(few, mien, tmp_path):
    mien("train", *few, "--out", tmp_path / "model", "--traits", "dominant", "--steps", 6)
    face = draw_face(500).face
    assert (load_editor(tmp_path / "model").edit(face, {"dominant": 2}) != face.image).any()
    assert "resnet50" in load_judge(tmp_path / "model").description


def test_predcnn_gives_binary_traits_as_probabilities(few, mien, tmp_path):
    small = ("--preset", "predcnn", "--size", 32, "--steps", 3, "--batch-size", 8)
    mien("predictor", "train", *few, "--out", tmp_path / "cnn", *small)
    mien("predictor", "label", tmp_path / "cnn", few[0], "--out", tmp_path / "out")
    stern = pd.read_csv(tmp_path / "out" / "labels.csv").query("trait == 'stern'")["mean"]
    assert stern.between(0, 1, inclusive="neither").all() and stern.nunique() > 10
    faces = [draw_face(number).face for number in (1, 2, 3)]
    predictor = load_predictor(tmp_path / "cnn")
    assert predictor.rate(faces)[:1] == pytest.approx(predictor.rate(faces[:1]), abs=0.05)
    assert np.isfinite(predictor.rate(faces)).all()


def test_without_a_network_the_message_says_which_file_goes_where(monkeypatch):
    def offline(*arguments):
        raise ConnectionError

    monkeypatch.setattr("huggingface_hub.try_to_load_from_cache", lambda *arguments: None)
    monkeypatch.setattr("huggingface_hub.hf_hub_download", offline)
    with pytest.raises(MienError, match=r"resnet18\.a1_in1k\.safetensors.*MIEN_MODELS"):
        pretrained("resnet18.a1_in1k")


def test_a_model_folder_cannot_name_a_path_or_an_address_as_its_network():
    with pytest.raises(MienError, match="no network named"):
        pretrained("local-dir:elsewhere")
