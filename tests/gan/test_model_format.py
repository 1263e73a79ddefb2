"""model_format_1.zip holds a model of random weights, a drawn face, and what format 1 made of it.

Never write it again: a later format gets an example of its own beside it.
"""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from mien.models import load_editor, load_judge
from mien_io.errors import MienError
from stimuli.images import read_image
from stimuli.landmarks import load_face


@pytest.fixture
def stored(tmp_path):
    shutil.unpack_archive(Path(__file__).with_name("model_format_1.zip"), tmp_path)
    return tmp_path


def test_a_format_1_model_edits_and_judges_as_it_did(stored):
    face, expected = load_face(stored / "face.png"), read_image(stored / "edit.png").astype(int)
    edit = load_editor(stored / "model").edit(face, {"random": 1})
    assert np.abs(expected - face.image).max() > 20
    assert np.abs(expected - edit).max() <= 2
    assert load_judge(stored / "model").rate([face])[0, 0] == pytest.approx(0.45657194, abs=0.02)


def test_a_model_from_a_newer_mien_is_refused(stored):
    card = stored / "model" / "model.json"
    card.write_text(json.dumps(json.loads(card.read_text()) | {"format": 2}))
    with pytest.raises(MienError, match="newer mien"):
        load_editor(stored / "model")
