"""A trained field editor, applied to photos of any size and framing."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import torch
from torch import Tensor

from gan.fields.canvas import Canvas, canvas_arrays, paint
from gan.fields.generator import UNIT_SD, FieldGenerator
from gan.framing import close_matrix, framed
from gan.runner.samples import as_pixels
from gan.runner.weights import load_weights
from mien_io.model_card import WEIGHTS_NAME, ModelCard, reading_card, require, whole
from stimuli.alignment import moved
from stimuli.editor import Face
from stimuli.mixing import mix_directions
from stimuli.points import LINES

KIND = "fields"
FEATURES_SIDE = 256
FEATURES_ENLARGED = 3


class _Prepared(NamedTuple):
    area: tuple[slice, slice]
    canvas: Canvas
    unit: Callable[[int], Tensor]
    """The fields for one unit of a trait, worked out when first asked for."""


class FieldEditor:
    """Runs on the CPU: the network is small, and most of the work is at the photo's size."""

    def __init__(self, generator: FieldGenerator, traits: list[str]) -> None:
        self.generator, self.traits = generator.eval().requires_grad_(False), traits
        self._shape = generator.layout.shape.numpy().astype(float)
        self._prepared = lru_cache(2)(self._prepare)

    def edit(
        self, face: Face, changes: Mapping[str, float], hold: Sequence[str] = ()
    ) -> np.ndarray:
        prepared, result = self._prepared(face), face.image.copy()
        fields = self._mix(prepared, changes, hold)
        if fields.any():
            result[prepared.area] = as_pixels(paint(prepared.canvas, fields))[0]
        return result

    def residual_features(
        self, face: Face, changes: Mapping[str, float], hold: Sequence[str] = ()
    ) -> np.ndarray:
        """The generator's output is all residual: it is shown enlarged, on a sketch of the face."""
        fields = self._mix(self._prepared(face), changes, hold)
        close = framed(face, FEATURES_SIDE, close=True)
        paper = np.full_like(close.image, 150)
        paper[8::16], paper[:, 8::16] = 130, 130
        lines = [np.rint(16 * close.landmarks[line]).astype(np.int32) for line in LINES]
        cv2.polylines(paper, lines, False, (40, 40, 40), 2, cv2.LINE_AA, shift=4)
        canvas = self._canvas(Face(paper, close.landmarks))._replace(colourful=torch.ones(1))
        return as_pixels(paint(canvas, FEATURES_ENLARGED * fields))[0]

    def _mix(self, face: _Prepared, changes: Mapping[str, float], hold: Sequence[str]) -> Tensor:
        def mixed(amounts: np.ndarray) -> Tensor:
            used = np.flatnonzero(amounts).tolist() or [0]
            return torch.stack([float(amounts[trait]) * face.unit(trait) for trait in used]).sum(0)

        def size(amounts: np.ndarray) -> float:
            return float(mixed(amounts).norm())

        response = self.generator.response.numpy()
        return mixed(mix_directions(self.traits, response, changes, hold, size) / UNIT_SD)

    def _prepare(self, face: Face) -> _Prepared:
        corners = np.array([[0, 0], [0, 1], [1, 0], [1, 1]])
        reach = moved(
            1.1 * corners - 0.05, cv2.invertAffineTransform(close_matrix(face.landmarks, 1))
        )
        size = np.array(face.image.shape[1::-1])
        left, top = start = np.floor(reach.min(0)).clip(0, size - 1).astype(int)
        right, bottom = np.ceil(reach.max(0)).clip(start + 1, size).astype(int)
        area = (slice(top, bottom), slice(left, right))
        canvas = self._canvas(Face(face.image[area].copy(), face.landmarks - start))
        unit = cache(lambda trait: self.generator(canvas.view, torch.tensor([trait])))
        return _Prepared(area, canvas, unit)

    def _canvas(self, face: Face) -> Canvas:
        return Canvas(*(torch.from_numpy(part)[None] for part in canvas_arrays(face, self._shape)))


def load_field_editor(folder: Path, card: ModelCard) -> FieldEditor:
    with reading_card(folder):
        stored = card.architecture
        sizes = len(card.traits), whole(stored["width"], 2, 256), whole(stored["depth"], 1, 6)
        require(card.traits)
    generator = FieldGenerator.blank(*sizes)
    load_weights(generator, folder / WEIGHTS_NAME)
    return FieldEditor(generator, card.traits)
