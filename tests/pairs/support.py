"""An editor and a judge whose effects are known exactly, and drawn faces to use them on."""

import numpy as np

from mien_io.model_card import ModelCard
from stimuli.pairs.plan import PairModel

TRAITS = ["warm", "bold"]
GREY_LEVELS_PER_SD = 20


def patches(face):
    """A patch of the forehead for each trait."""
    x, y = face.landmarks[27].astype(int)
    side = face.image.shape[0] // 16
    rows = slice(y - 3 * side, y - 2 * side)
    return {"warm": (rows, slice(x - side, x)), "bold": (rows, slice(x, x + side))}


def blue(image, patch):
    return image[*patch, 2]


class PatchEditor:
    """Delivers `delivery` times the request, and unless it is held, `leak` of that to the other."""

    traits = TRAITS

    def __init__(self, delivery=0.5, leak=0.4, holds=True):
        self.delivery, self.leak, self.holds = delivery, leak, holds

    def response(self, level):
        return self.delivery * level

    def edit(self, face, changes, hold=()):
        image = face.image.astype(float)
        for trait, level in changes.items():
            for name, patch in patches(face).items():
                share = 1 if name == trait else 0 if self.holds and name in hold else self.leak
                blue(image, patch)[:] += GREY_LEVELS_PER_SD * share * self.response(level)
        return image.round().clip(0, 255).astype(np.uint8)


class PatchJudge:
    traits = TRAITS
    description = "The blue of two patches"

    def __init__(self):
        self.held_out_r2 = {"warm": 0.81, "bold": 0.12}

    def rate(self, faces):
        blues = [[blue(f.image, patch).mean() for patch in patches(f).values()] for f in faces]
        return (np.array(blues) - 128) / GREY_LEVELS_PER_SD


def patch_model(editor=None, judged=True, label_source="human", notes=()):
    card = ModelCard({"kind": "patch"}, TRAITS, [5, 5], [1, 1], {}, label_source, list(notes))
    return PairModel(editor or PatchEditor(), PatchJudge() if judged else None, card)
