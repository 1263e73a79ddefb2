import cv2
import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from gan.fields.editor import FieldEditor
from gan.fields.generator import FieldGenerator
from gan.fields.layout import close_points, mean_shape
from mien.demo.faces import draw_face
from mien.models import load_editor, load_judge
from mien_io.errors import MienError
from stimuli.alignment import moved, place_face
from stimuli.editor import Face
from stimuli.points import CHEEKS

FACE = draw_face(500).face


@pytest.fixture(scope="module")
def wild():
    """An editor with strong random fields: what holds for it holds whatever training learns."""
    torch.manual_seed(0)
    generator = FieldGenerator(2, 4, 2, mean_shape(close_points(FACE.landmarks)[None]))
    with torch.no_grad():
        for weight in [*generator.templates, generator.network.last.weight]:
            weight.normal_(0, 0.5)
        generator.templates[0][:, 2:5] += 2  # a large change of skin tone, were it allowed
    return FieldEditor(generator, ["a", "b"])


def placed(angle, zoom, left, top, size=(420, 360)):
    matrix = cv2.getRotationMatrix2D((128, 128), angle, zoom)
    matrix[:, 2] += [left, top]
    return place_face(FACE, matrix, size, (90, 120, 150)), matrix


@settings(max_examples=10)
@given(st.floats(-40, 40), st.floats(0.3, 1.4), st.floats(-90, 260), st.floats(-60, 160))
def test_any_framing_is_kept_and_only_the_face_changes(wild, angle, zoom, left, top):
    face, _ = placed(angle, zoom, left, top)
    assert np.array_equal(wild.edit(face, {"a": 0}), face.image)
    edited = wild.edit(face, {"a": 1})
    assert edited.shape == face.image.shape and edited.dtype == np.uint8
    changed = np.argwhere((edited != face.image).any(2))[:, ::-1]
    assert len(changed)
    assert np.linalg.norm(changed - face.landmarks[29], axis=1).max() < 140 * zoom


def test_a_turned_and_enlarged_photo_gets_the_same_edit(wild):
    face, matrix = placed(25, 1.5, 80, 60)
    there = Face(wild.edit(face, {"a": 1}), face.landmarks)
    back = place_face(there, cv2.invertAffineTransform(matrix), 256)
    assert back.landmarks == pytest.approx(moved(FACE.landmarks, np.eye(2, 3)))
    middle = np.s_[90:220, 70:190]
    upright = wild.edit(FACE, {"a": 1})[middle].astype(int)
    assert (
        np.abs(upright - back.image[middle]).mean()
        < np.abs(upright - FACE.image[middle]).mean() / 3
    )


def test_skin_tone_is_kept(wild):
    cheeks = np.zeros(FACE.image.shape[:2], np.uint8)
    for corners in CHEEKS:
        cv2.fillConvexPoly(cheeks, FACE.landmarks[corners].round().astype(np.int32), 1)
    low, high = (
        cv2.cvtColor(wild.edit(FACE, {"a": change}).astype("f4") / 255, cv2.COLOR_RGB2LAB)
        for change in (-0.5, 0.5)
    )
    assert np.linalg.norm(low[cheeks > 0].mean(0) - high[cheeks > 0].mean(0)) < 2


def test_a_grey_photo_stays_grey(wild):
    grey = np.repeat(cv2.cvtColor(FACE.image, cv2.COLOR_RGB2GRAY)[..., None], 3, 2)
    edited = wild.edit(Face(grey, FACE.landmarks), {"a": 1})
    assert (edited != grey).any()
    assert np.ptp(edited, axis=2).max() <= 1


def test_edits_of_unseen_faces_move_the_judge_in_order(small_model):
    editor, judge = load_editor(small_model), load_judge(small_model)
    for column, trait in enumerate(editor.traits):
        steps = [editor.edit(FACE, {trait: change}) for change in np.linspace(-1, 1, 7)]
        ratings = judge.rate([Face(step, FACE.landmarks) for step in steps])[:, column]
        assert (np.diff(ratings) > 0).all()
        assert ratings[-1] - ratings[0] > 0.5


def test_holding_a_trait_cancels_its_share(wild):
    generator = FieldGenerator(2, 4, 2, wild.generator.layout.shape.numpy())
    generator.load_state_dict(wild.generator.state_dict())
    generator.response.copy_(torch.tensor([[1, 0.5], [0.5, 1]]))
    held = FieldEditor(generator, ["a", "b"]).edit(FACE, {"a": 0.3}, hold=["b"])
    # 0.4 a - 0.2 b moves a by 0.3 and b by 0.
    assert np.abs(held.astype(int) - wild.edit(FACE, {"a": 0.4, "b": -0.2})).max() <= 1
    with pytest.raises(MienError, match="both changed and held"):
        wild.edit(FACE, {"a": 1}, hold=["a"])
    with pytest.raises(MienError, match="no trait 'c'"):
        wild.edit(FACE, {"c": 1})


def test_a_result_does_not_depend_on_its_batch(wild):
    views = torch.randint(256, (3, 64, 64, 3), dtype=torch.uint8)
    traits = torch.tensor([1, 0, 1])
    together, alone = wild.generator(views, traits), wild.generator(views[:1], traits[:1])
    assert torch.allclose(together[:1], alone, atol=1e-4)
