"""What a judge makes of real and generated pictures. No judge has any part in training."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class Verdicts:
    embeddings: np.ndarray
    seen_as: np.ndarray
    """For each picture, the identity that the classifier chose."""
    detected: np.ndarray | None = None
    """Whether a face was found. Digits have none."""


@dataclass(frozen=True, eq=False)
class Judgement:
    samples: Verdicts
    real: Verdicts
    """Of the training pictures."""
    real_right: np.ndarray
    """Whether the classifier was right, on each real picture that it had not been fitted to."""
    method: str
