import json
import shutil

import pandas as pd
import pytest

from mien.demo.faces import write_faces
from mien_io.labels import read_labels
from mien_io.model_card import read_card
from mien_io.records import read_record


@pytest.fixture(scope="module")
def predictor(drawn, mien, tmp_path_factory):
    folder = tmp_path_factory.mktemp("predictor")
    scores = pd.read_csv(drawn[1], index_col="stimulus")
    table = pd.DataFrame(
        {"dominant": 50 + 10 * scores["dominant"], "young": scores["youthful"] > 0}
    )
    table.astype({"young": int}).to_csv(folder / "labels.csv")
    (folder / "reliability.csv").write_text('Trait,Measure,Estimate\nDominant,"ICC(1,k)",0.97\n')
    options = ("--labels", folder / "labels.csv", "--out", folder / "p", "--preset", "small")
    mien("predictor", "train", drawn[0], *options)
    return folder / "p"


def test_held_out_accuracy_stands_beside_its_ceiling(predictor):
    accuracy = pd.read_csv(predictor / "held-out.csv", index_col="trait")
    assert 0.7 < accuracy.loc["dominant", "r2"] < 1
    assert accuracy.loc["dominant", "r2_ceiling"] == 0.97
    assert accuracy.loc["young", "accuracy"] > 0.75
    assert pd.isna(accuracy.loc["dominant", "accuracy"])


def test_new_faces_get_labels_on_the_old_scale_marked_as_a_models(predictor, mien, tmp_path):
    (tmp_path / "new").mkdir()
    truth = write_faces(tmp_path / "new", count=20, size=128, seed=7)
    (tmp_path / "new" / "broken.png").write_text("no picture")
    said = mien("predictor", "label", predictor, tmp_path / "new", "--out", tmp_path / "out")
    assert "broken.png" in said
    labels = read_labels(tmp_path / "out" / "labels.csv")
    assert labels.source == "model"
    assert (labels.values["dominant"] - (50 + 10 * truth["dominant"])).abs().mean() < 4
    assert labels.values["young"].between(0, 1).all()
    assert (
        "edges" in json.loads((tmp_path / "out" / "mien.json").read_text())["settings"]["predictor"]
    )


def test_an_editor_and_a_predictor_are_not_mistaken(predictor, small_model, drawn, mien, tmp_path):
    out = ("--out", tmp_path / "out")
    assert "not a predictor" in mien("predictor", "label", small_model, drawn[0], *out, fails=True)
    assert "not an editor" in mien("pairs", predictor, drawn[0], *out, fails=True)
    assert not any(tmp_path.iterdir())


def test_what_comes_of_simulated_ratings_stays_marked(predictor, drawn, mien, tmp_path):
    card = shutil.copytree(predictor, tmp_path / "p") / "model.json"
    card.write_text(json.dumps(json.loads(card.read_bytes()) | {"label_source": "simulated"}))
    mien("predictor", "label", tmp_path / "p", drawn[0], "--out", tmp_path / "predicted")
    options = ("--labels", tmp_path / "predicted/labels.csv", "--preset", "small")
    mien("predictor", "train", drawn[0], *options, "--out", tmp_path / "next")
    assert read_card(tmp_path / "next").label_source == "simulated"
    assert read_record(tmp_path / "next")["simulated"]


def test_minutes_do_not_silently_displace_steps(drawn, mien, tmp_path):
    options = ("--labels", drawn[1], "--preset", "predcnn", "--minutes", 1, "--steps", 2)
    said = mien("predictor", "train", drawn[0], *options, "--out", tmp_path / "p", fails=True)
    assert "not both" in said
