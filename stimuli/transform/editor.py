"""The transform as an `Editor`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from mien_io.errors import MienError, match_traits
from stimuli.editor import Face
from stimuli.transform.painting import paint

MOST_EFFORT = 2.0
"""An edit that holds traits is at most this many times as large as one that holds none."""
CLEAN_CHANGE = 6.0
"""Edits level off toward this `size_of_change`, past which faces turn into caricatures."""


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
    ceiling: float = CLEAN_CHANGE

    def edit(
        self, face: Face, changes: Mapping[str, float], hold: Sequence[str] = ()
    ) -> np.ndarray:
        return self.edit_face(face, changes, hold).image

    def edit_face(self, face: Face, changes: Mapping[str, float], hold: Sequence[str] = ()) -> Face:
        """As `edit`, with the landmarks where the edit puts them."""
        amounts = self._amounts(changes, hold)
        if not amounts.any():
            return Face(face.image.copy(), face.landmarks)
        moves, maps = (np.tensordot(amounts, part, 1) for part in (self.moves, self.maps))
        return paint(face, self.reference, moves, maps)

    def _amounts(self, changes: Mapping[str, float], hold: Sequence[str]) -> np.ndarray:
        """How much of each direction gives these changes and leaves the held traits alone."""
        wanted = {self._place(trait): change for trait, change in changes.items() if change}
        held = {self._place(trait): 0.0 for trait in hold}
        if not np.isfinite(list(wanted.values())).all():
            raise MienError("Give each change as a number of SDs, such as 0.5.")
        if both := wanted.keys() & held.keys():
            raise MienError(f"{self.traits[both.pop()]} cannot be both changed and held.")
        amounts = np.zeros(len(self.traits), np.float32)
        if wanted:
            places, targets = [*wanted, *held], np.array([*wanted.values(), *held.values()])
            response = self.response[np.ix_(places, places)]
            amounts[places] = np.linalg.lstsq(response, targets * np.diag(response), rcond=1e-3)[0]
            # Nearly equal traits can be told apart only by huge, opposed amounts of each.
            plain = np.abs(targets) @ [self._size(unit) for unit in np.eye(len(amounts))[places]]
            amounts *= min(1, MOST_EFFORT * plain / max(self._size(amounts), 1e-9))
        return amounts / (1 + (self._size(amounts) / self.ceiling) ** 4) ** 0.25

    def _size(self, amounts: np.ndarray) -> float:
        return size_of_change(*(np.tensordot(amounts, x, 1) for x in (self.moves, self.maps)))

    def _place(self, trait: str) -> int:
        return self.traits.index(match_traits([trait], self.traits, "This model")[0])


def size_of_change(moves: np.ndarray, maps: np.ndarray) -> float:
    """About as visible at 1 as landmarks that all move by one pixel of the frame."""
    return float(np.sqrt(np.mean(moves**2) + np.mean((maps * [45, 45, 45, 10]) ** 2)))
