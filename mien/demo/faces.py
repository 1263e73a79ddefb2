"""Sets of drawn faces, with known landmarks and known traits."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from mien.demo.anatomy import CUES_OF_TRAIT, jaw_line, random_build, true_scores
from mien.demo.canvas import curve
from mien.demo.hair import Hair
from mien.demo.portrait import Looks, paint_portrait
from mien_io.progress import Progress, silent, tracked
from mien_io.tables import write_table
from stimuli.editor import Face
from stimuli.sets import write_face

TRAITS = list(CUES_OF_TRAIT)
SKINS = curve([(250, 218, 198), (236, 192, 160), (210, 158, 118), (168, 114, 80), (122, 80, 58)])
DARK_HAIR = [(34, 29, 32), (50, 37, 34), (74, 50, 38)]
LIGHT_HAIR = [(112, 76, 50), (158, 82, 46), (200, 160, 100), (150, 112, 70)]
DARK_EYES = [(104, 64, 38), (132, 90, 48)]
LIGHT_EYES = [(96, 142, 178), (104, 136, 96), (128, 146, 156)]
SHIRTS = [
    (72, 106, 146),
    (186, 98, 84),
    (88, 136, 120),
    (214, 170, 88),
    (122, 102, 150),
    (78, 84, 98),
]
MASCULINE_HAIR = ["swept", "swept", "swept", "short curls", "cropped"]
FEMININE_HAIR = ["long", "wavy", "bob", "bun", "full curls"]


@dataclass(frozen=True)
class DrawnFace:
    face: Face
    gender: str
    scores: dict[str, float]


def draw_face(number: int, size: int = 256, seed: int = 0) -> DrawnFace:
    """The same number and seed give the same person at any size. Odd numbers look male."""
    rng = np.random.default_rng([seed, number])
    masculine = number % 2 == 1
    build = random_build(rng, masculine)
    looks = _random_looks(rng, masculine, head_width=jaw_line(build)[0, 0])
    face = Face(*paint_portrait(build, looks, size))
    return DrawnFace(face, "male" if masculine else "female", true_scores(build))


def write_faces(
    folder: Path, count: int = 200, size: int = 256, seed: int = 0, progress: Progress = silent
) -> pd.DataFrame:
    """Write PNG files, a .tem beside each, and faces.csv (stimulus, gender).

    Returns the true scores in about SDs: a row for each stimulus, a column for each trait.
    """
    folder.mkdir(parents=True, exist_ok=True)
    rows = []
    for number in tracked(range(count), "Drawing faces", progress):
        drawn, name = draw_face(number, size, seed), f"face{number + 1:03}"
        write_face(folder / f"{name}.png", drawn.face, "Drawn by mien. Not a person.")
        rows.append({"stimulus": name, "gender": drawn.gender, **drawn.scores})
    table = pd.DataFrame(rows)
    write_table(table[["stimulus", "gender"]], folder / "faces.csv")
    return table.set_index("stimulus")[TRAITS]


def _random_looks(rng: np.random.Generator, masculine: bool, head_width: float) -> Looks:
    tone = rng.integers(len(SKINS))
    skin, is_fair = SKINS[tone] * rng.normal(1, 0.006, 3), tone < 0.45 * len(SKINS)
    hair = Hair(
        colour=rng.choice(DARK_HAIR + LIGHT_HAIR * int(is_fair)) * rng.uniform(0.9, 1.1),
        shadow=skin * (0.76, 0.64, 0.6),
        width=head_width,
        parting=rng.uniform(-0.09, 0.09),
        volume=rng.uniform(-1, 1),
        seed=int(rng.integers(2**32)),
    )
    return Looks(
        masculine=masculine,
        skin=skin,
        iris=rng.choice(DARK_EYES + LIGHT_EYES * int(is_fair)),
        shirt=rng.choice(SHIRTS),
        hair=hair,
        hair_style=str(rng.choice(MASCULINE_HAIR if masculine else FEMININE_HAIR)),
        stubble=rng.choice([0, 0, 0.12, 0.22]) * masculine,
    )
