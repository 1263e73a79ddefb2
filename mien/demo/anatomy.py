"""A drawn face's build: the landmarks that it gives, and the impressions that it is set to make."""

from dataclasses import dataclass, fields

import numpy as np

from mien.demo.canvas import MIRROR

EYE_X, EYE_Y, MOUTH_Y = 0.123, 0.474, 0.742

# Each trait is a weighted sum of cues. All lie inside the face, where an editor can reach them.
CUES_OF_TRAIT = {
    "trustworthy": {"smile": 0.8, "brow_slant": -0.5, "brow_height": 0.3},
    "dominant": {"jaw": 0.6, "brow_height": -0.5, "brow_weight": 0.45, "brow_slant": 0.4},
    "youthful": {"eye_size": 0.7, "creases": -0.55, "lips": 0.35, "nose": -0.25},
}


@dataclass(frozen=True)
class Build:
    """Each cue in SDs from the usual. `brow_slant` lowers the brows' inner ends."""

    smile: float
    brow_height: float
    brow_slant: float
    brow_weight: float
    eye_size: float
    eye_tilt: float
    jaw: float
    width: float
    chin: float
    nose: float
    lips: float
    mouth_width: float
    creases: float


def random_build(rng: np.random.Generator, masculine: bool) -> Build:
    cues = {cue.name: rng.uniform(-1.7, 1.7) for cue in fields(Build)}
    for cue, lean in {"jaw": 0.5, "brow_weight": 0.6, "nose": 0.4, "lips": -0.5}.items():
        cues[cue] = 0.85 * cues[cue] + (lean if masculine else -lean)
    return Build(**cues)


def true_scores(build: Build) -> dict[str, float]:
    """The face's standing on each trait, in about SDs of all drawn faces."""
    return {
        trait: sum(weight * getattr(build, cue) for cue, weight in cues.items())
        / float(np.linalg.norm(list(cues.values())))
        for trait, cues in CUES_OF_TRAIT.items()
    }


def jaw_line(build: Build) -> np.ndarray:
    """Nine points of the picture's right half, from the ear to the chin."""
    x = np.array([0.262, 0.260, 0.251, 0.236, 0.209, 0.168, 0.119, 0.066, 0])
    y = np.array([0.475, 0.548, 0.620, 0.690, 0.754, 0.808, 0.852, 0.884, 0.895])
    jaw_share = np.array([0, 0.05, 0.25, 0.65, 1, 1.1, 0.95, 0.6, 0])
    x = x * (1 + 0.018 * build.width) + 0.012 * build.jaw * jaw_share
    y = y + (y - y[0]) * 0.018 * build.chin + 0.004 * build.jaw * jaw_share
    return np.column_stack([x, y])


def brow_line(build: Build) -> np.ndarray:
    """Five points of the right-hand brow, from the nose outwards."""
    x = np.array([0.048, 0.088, 0.131, 0.173, 0.207])
    y = np.array([0.405, 0.394, 0.388, 0.392, 0.410]) - 0.009 * build.brow_height
    return np.column_stack([x, y + 0.008 * build.brow_slant * np.array([1, 0.55, 0, -0.4, -0.6])])


def eye_outline(build: Build) -> np.ndarray:
    """Six points of the right-hand eye: inner corner, upper lid, outer corner, lower lid."""
    x = np.array([-0.052, -0.021, 0.021, 0.053, 0.022, -0.018]) * (1 + 0.05 * build.eye_size)
    y = np.array([0.007, -0.022, -0.023, 0.001, 0.018, 0.019]) * (1 + 0.14 * build.eye_size)
    return np.column_stack([EYE_X + x, EYE_Y + y - 0.035 * build.eye_tilt * x])


def nose_base(build: Build) -> np.ndarray:
    """Five points under the nose, from left to right."""
    x = np.array([-0.046, -0.025, 0, 0.025, 0.046]) * (1 + 0.1 * build.nose)
    return np.column_stack([x, np.array([0.638, 0.645, 0.652, 0.645, 0.638]) + 0.004 * build.nose])


def lip_lines(build: Build) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The top of the lips, the line between them and their bottom: seven points each."""
    across = np.array([-1, -0.62, -0.24, 0, 0.24, 0.62, 1])
    x = across * (0.098 + 0.004 * build.mouth_width + 0.005 * build.smile)
    y = MOUTH_Y - (0.017 + 0.012 * build.smile) * (across**2 - 0.4)
    fullness = 1 + 0.17 * build.lips
    top = y - fullness * np.array([0, 0.014, 0.023, 0.018, 0.023, 0.014, 0])
    bottom = y + fullness * np.array([0, 0.021, 0.031, 0.032, 0.031, 0.021, 0])
    return np.column_stack([x, top]), np.column_stack([x, y]), np.column_stack([x, bottom])


def landmarks(build: Build) -> np.ndarray:
    """The 68 points in dlib's order, in the canvas's units."""
    jaw, brow, eye, base = jaw_line(build), brow_line(build), eye_outline(build), nose_base(build)
    top, middle, bottom = lip_lines(build)
    bridge = np.column_stack([np.zeros(4), np.linspace(EYE_Y, base[2, 1] - 0.036, 4)])
    inner = middle[[0, 2, 3, 4, 6]]
    inner[[0, -1]] += 0.3 * (middle[[1, -2]] - middle[[0, -1]])
    return np.vstack(
        [
            *(jaw * MIRROR, jaw[-2::-1]),
            *(brow[::-1] * MIRROR, brow),
            *(bridge, base),
            *(eye[[3, 2, 1, 0, 5, 4]] * MIRROR, eye),
            *(top, bottom[-2:0:-1]),
            *(inner, inner[3:0:-1] + np.array([0, 0.002])),
        ]
    )
