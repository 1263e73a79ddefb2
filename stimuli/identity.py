"""Who a face looks like, as dlib's embedding."""

import importlib.util

import numpy as np

from stimuli.alignment import align_face
from stimuli.editor import Face
from stimuli.model_files import EMBEDDER, installed_copy, model_path

# The embedder cuts its own 150 px view without antialiasing, so it is given about that scale.
_SIDE = 256


def is_installed() -> bool:
    """Whether `embed` works now, with nothing to install or download."""
    return all(map(importlib.util.find_spec, ("dlib", "pooch"))) and bool(installed_copy(EMBEDDER))


def install() -> None:
    """Fetch the embedder if it is missing. Raises if that fails, or if dlib is missing."""
    importlib.import_module("stimuli.dlib_models")
    model_path(EMBEDDER)


def embed(face: Face) -> np.ndarray:
    """128 numbers that lie close together, by Euclidean distance, for pictures of one person."""
    from stimuli import dlib_models

    aligned = align_face(face, _SIDE)
    return dlib_models.describe(aligned.image, aligned.landmarks)
