"""Who a face looks like, as dlib's embedding."""

import importlib.util

import numpy as np

from stimuli.alignment import align_face
from stimuli.editor import Face
from stimuli.model_files import EMBEDDER, installed_copy

# The embedder cuts its own 150 px view without antialiasing, so it is given about that scale.
_SIDE = 256


def is_installed() -> bool:
    """Whether `embed` works now, with nothing to install or download."""
    return all(map(importlib.util.find_spec, ("dlib", "pooch"))) and bool(installed_copy(EMBEDDER))


def embed(face: Face) -> np.ndarray:
    """128 numbers that lie close together, by Euclidean distance, for pictures of one person."""
    from stimuli import dlib_models

    aligned = align_face(face, _SIDE)
    return dlib_models.describe(aligned.image, aligned.landmarks)
