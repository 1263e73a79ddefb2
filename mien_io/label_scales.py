"""scales.csv: the kind and spread of each trait's training labels, kept in the model's folder."""

from collections.abc import Collection
from pathlib import Path

import pandas as pd

from mien_io import openface
from mien_io.errors import MienError
from mien_io.tables import numbers, read_table, write_table

SCALES_NAME = "scales.csv"
CONTINUOUS, BINARY, ACTION_UNIT = "continuous", "binary", "action unit"
TAILS = (0.025, 0.975)
_FIGURES = ["mean", "sd", "least", "low", "middle", "high", "most"]


def describe_labels(values: pd.DataFrame, probabilities: Collection[str] = ()) -> pd.DataFrame:
    """A row for each trait, on the labels' own scale.

    `least` and `most` are the thesis's relative -1 and 1. `low` and `high` are the targets of its
    experiments, and `middle` divides them. `probabilities` are binary traits from a predictor.
    """
    rows = {}
    for trait, column in values.items():
        least, most = column.min(), column.max()
        if openface.is_action_unit(trait) and column.nunique() > 2 and 0 <= least < most <= 5:
            kind, middle, (least, most) = ACTION_UNIT, openface.PRESENT_FROM, openface.SCALE
        elif trait in probabilities or column.nunique() == 2:
            if column.nunique() > 2 and -1 <= least < most <= 1:
                least, most = -1 if least < 0 else 0, 1
            kind, middle = BINARY, (least + most) / 2
        else:
            kind, middle = CONTINUOUS, column.median()
        low, high = column.quantile(TAILS) if kind == CONTINUOUS else (least, most)
        rows[trait] = [kind, column.mean(), column.std(), least, low, middle, high, most]
    table = pd.DataFrame.from_dict(rows, orient="index", columns=["kind", *_FIGURES])
    return table.astype(dict.fromkeys(_FIGURES, float)).rename_axis("trait")


def write_scales(model: Path, scales: pd.DataFrame) -> None:
    write_table(scales.reset_index(), model / SCALES_NAME)


def read_scales(model: Path) -> pd.DataFrame:
    path = Path(model) / SCALES_NAME
    table = read_table(path) if path.is_file() else pd.DataFrame()
    if not {"trait", "kind", *_FIGURES} <= set(table.columns):
        raise MienError(f"{path} is missing or damaged. Restore it from a copy, or train again.")
    figures = {name: numbers(table, name, path) for name in _FIGURES}
    return table[["trait", "kind"]].assign(**figures).set_index("trait")
