"""Pictures of a pair set, gathered as it is made, in memory that does not grow with it."""

from pathlib import Path

import numpy as np

from stimuli.editor import Editor, Face, ShowsFeatures
from stimuli.images import as_pixels, write_image
from stimuli.pairs.editing import THUMBNAIL, Picture
from stimuli.pairs.plan import TraitPlan
from stimuli.sheets import SheetPages, contact_sheet

DIFFERENCE_GAIN = 3
MEAN_DIFFERENCE_GAIN = 6
EXAMPLES = 3
STRIP_STEPS = 7


def difference_picture(difference: np.ndarray, gain: float = DIFFERENCE_GAIN) -> np.ndarray:
    """Grey where nothing changed, and lighter where the high picture is lighter."""
    return as_pixels(128 + gain * difference)


class TraitPictures:
    """One trait's contact sheets, mean difference, and examples of what changed."""

    def __init__(self, plan: TraitPlan, sheets: Path, name: str) -> None:
        self.plan, self._folder, self._name = plan, sheets, name
        self._pages = SheetPages(sheets, name, THUMBNAIL)
        self._difference_sum = np.zeros((THUMBNAIL, THUMBNAIL, 3), np.float32)
        self._faces = 0
        self._changes: list[tuple[np.ndarray, str]] = []
        self._strips: list[tuple[np.ndarray, str]] = []
        self.has_features = False

    def add(self, stimulus: str, face: Face, made: dict[float, Picture], editor: Editor) -> None:
        for strength in self.plan.strengths:
            self._pages.add(made[-strength].thumbnail, f"low, -{strength:g} requested")
            self._pages.add(made[0].thumbnail, stimulus)
            self._pages.add(made[strength].thumbnail, f"high, +{strength:g} requested")
        reach = max(self.plan.strengths)
        low, high = made[-reach].thumbnail, made[reach].thumbnail
        difference = high.astype(np.float32) - low
        self._difference_sum += difference
        self._faces += 1
        if self._faces > EXAMPLES:
            return
        self._changes += [(low, f"{stimulus}: low"), (high, "high")]
        self._changes.append((difference_picture(difference), "pixels: high minus low"))
        if isinstance(editor, ShowsFeatures):
            self.has_features = True
            for level, end in ((-reach, "low"), (reach, "high")):
                features = editor.residual_features(face, {self.plan.trait: level}, self.plan.hold)
                self._changes.append((features, f"residual features: {end}"))
        if levels := self.plan.continuum_levels:
            shown = np.linspace(0, len(levels) - 1, min(STRIP_STEPS, len(levels))).round()
            self._strips += [
                (made[levels[i]].thumbnail, f"{levels[i]:+g}") for i in map(int, shown)
            ]

    def mean_difference(self) -> np.ndarray:
        return difference_picture(self._difference_sum / self._faces, MEAN_DIFFERENCE_GAIN)

    def changes(self) -> np.ndarray:
        return self._rows(self._changes)

    def continua(self) -> np.ndarray | None:
        return self._rows(self._strips) if self._strips else None

    def first_sheet(self) -> Path:
        return self._folder / f"{self._name}-001.jpg"

    def finish(self) -> None:
        self._pages.finish_page()
        write_image(self._folder / f"{self._name}.changes.png", self.changes())
        write_image(self._folder / f"{self._name}.mean-difference.png", self.mean_difference())

    def _rows(self, tiles: list[tuple[np.ndarray, str]]) -> np.ndarray:
        images, captions = zip(*tiles, strict=True)
        return contact_sheet(images, captions, len(tiles) // min(self._faces, EXAMPLES), THUMBNAIL)
