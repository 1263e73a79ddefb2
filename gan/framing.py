"""The two squares in which networks see a face: the whole head, and the face alone."""

import numpy as np

from stimuli.alignment import frame_matrix, place_face
from stimuli.editor import Face

# The close view, as shares of the standard frame: from the hairline to below the chin.
CLOSE_CORNER, CLOSE_SIDE = np.array([3 / 32, 11 / 64]), 13 / 16


def close_matrix(landmarks: np.ndarray, side: float) -> np.ndarray:
    """From the photo's pixels to the close view."""
    matrix = frame_matrix(landmarks, 1)
    matrix[:, 2] -= CLOSE_CORNER
    return matrix * side / CLOSE_SIDE


def framed(face: Face, side: int, close: bool) -> Face:
    matrix = close_matrix(face.landmarks, side) if close else frame_matrix(face.landmarks, side)
    return place_face(face, matrix, side)
