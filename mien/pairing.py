"""Joins a model folder to the code that makes pairs."""

from pathlib import Path

from mien.models import load_editor, load_judge
from mien_io.model_card import read_card
from stimuli.pairs.plan import PairModel


def load_pair_model(folder: Path) -> PairModel:
    return PairModel(load_editor(folder), load_judge(folder), read_card(folder))
