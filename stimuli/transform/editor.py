"""The transform as an `Editor`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from stimuli.editor import Face
from stimuli.mixing import mix_directions
from stimuli.transform.painting import paint

CLEAN_SDS, CLEAN_CHANGE = 1.1, 6.0
"""Edits level off toward this request and this `size_of_change`. Beyond lie caricatures."""


@dataclass(frozen=True, eq=False)
class TransformEditor:
    """Each trait has a direction, scaled to move that trait by one SD where that stays clean."""

    traits: list[str]
    reference: np.ndarray
    moves: np.ndarray
    """For each trait, how its direction moves the reference's 68 landmarks."""
    maps: np.ndarray
    """For each trait, what its direction adds to `Appearance.maps`."""
    response: np.ndarray
    """How far the direction of each column's trait moves the rating of each row's trait."""
    levels_off: bool = True

    def edit(
        self, face: Face, changes: Mapping[str, float], hold: Sequence[str] = ()
    ) -> np.ndarray:
        return self.edit_face(face, changes, hold).image

    def edit_face(self, face: Face, changes: Mapping[str, float], hold: Sequence[str] = ()) -> Face:
        """As `edit`, with the landmarks where the edit puts them."""
        amounts = mix_directions(self.traits, self.response, changes, hold, self._size)
        if not amounts.any():
            return Face(face.image.copy(), face.landmarks)
        if self.levels_off:
            asked = max(map(abs, changes.values()))
            amounts /= np.linalg.norm([1, asked / CLEAN_SDS, self._size(amounts) / CLEAN_CHANGE], 4)
        moves, maps = (np.tensordot(amounts, part, 1) for part in (self.moves, self.maps))
        return paint(face, self.reference, moves, maps)

    def _size(self, amounts: np.ndarray) -> float:
        return size_of_change(*(np.tensordot(amounts, x, 1) for x in (self.moves, self.maps)))


def size_of_change(moves: np.ndarray, maps: np.ndarray) -> float:
    """About as visible at 1 as landmarks that all move by one pixel of the frame."""
    return float(np.sqrt(np.mean(moves**2) + np.mean((maps * [45, 45, 45, 10]) ** 2)))
