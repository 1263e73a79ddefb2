from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from gan.identity.model import load_model
from gan.identity.sampling import write_samples
from gan.identity.settings import PRESETS
from gan.identity.training import train_identities
from mien_io.tables import read_table
from stimuli.collection import find_images
from stimuli.images import read_image
from tests.identity.support import bar_class, bar_pictures


def test_samples_are_marked_and_make_a_study(mien, model, tmp_path):
    out = tmp_path / "samples"
    mien("identity", "sample", model, "--out", out, "--count", 2, "--identities", "Cy,ann")
    images = find_images(out)
    assert list(images["stimulus"]) == ["ann/ann_001", "ann/ann_002", "cy/cy_001", "cy/cy_002"]
    assert list(images["identity"]) == ["ann", "ann", "cy", "cy"]
    files = list(out.rglob("*.png"))
    assert len(files) == 5  # with the grid
    for file in files:
        with Image.open(file) as picture:
            assert "Generated" in picture.info["Description"]
    assert np.array_equal(read_image(out / "cy/cy_002.png"), load_model(model).sample("cy", 2)[1])
    mien("init", tmp_path / "study", "--images", out, "--traits", "familiar")
    assert len(read_table(tmp_path / "study/faces.csv")) == 4


def test_a_picture_depends_on_identity_seed_and_number_alone(model):
    loaded = load_model(model)
    few = loaded.sample("bo", 2, seed=5)
    assert np.array_equal(few, loaded.sample("bo", 40, seed=5)[:2])
    assert not np.array_equal(few[0], few[1])
    assert not np.array_equal(few, loaded.sample("bo", 2, seed=6))


def test_a_walk_goes_from_one_identity_to_the_other(mien, tmp_path):
    model, out = tmp_path / "model", tmp_path / "walk"
    train_identities(bar_pictures(), model, PRESETS["mixture"])
    mien("identity", "sample", model, "--out", out, "--walk", "cy,ann", "--frames", 4, "--count", 1)
    images = find_images(out)
    assert images["share"].astype(float).tolist() == [0, 0.3333, 0.6667, 1]
    frames = np.array([read_image(file)[..., :1] for file in images["file"]])
    assert bar_class(frames).tolist() == [2, 2, 0, 0]
    assert np.array_equal(frames[0], load_model(model).sample("cy")[0])


def test_any_name_stays_inside_the_folder(tmp_path):
    names = ["../Zoë B.", "contact-sheets", "=1+1"]
    train_identities(replace(bar_pictures(), identities=names), tmp_path / "m", PRESETS["mixture"])
    write_samples(tmp_path / "m", tmp_path / "out", count=1)
    assert sorted(find_images(tmp_path / "out")["identity"]) == sorted(names)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["m", "out"]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--identities", "anne"], "Did you mean 'ann'"),
        (["--walk", "ann,ANN"], "two different identities"),
        (["--frames", 5], "goes with --walk"),
        (["--count", 10**9], "Lower --count"),
    ],
)
def test_bad_requests_write_nothing(mien, model, tmp_path, words, message):
    assert message in mien("identity", "sample", model, "--out", tmp_path / "o", *words, fails=True)
    assert not list(tmp_path.iterdir())
