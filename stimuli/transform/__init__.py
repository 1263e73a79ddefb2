"""The landmark transform: an editor that needs no network, learnt in seconds from rated faces."""

from stimuli.transform.editor import TransformEditor
from stimuli.transform.fitting import fit_transform, prototype_transform
from stimuli.transform.storage import load_transform, train_transform

__all__ = [
    "TransformEditor",
    "fit_transform",
    "load_transform",
    "prototype_transform",
    "train_transform",
]
