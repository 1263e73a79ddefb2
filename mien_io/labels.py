"""Read labels: one value for each face and trait, from a long or a wide table."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from mien_io.errors import MienError, match_traits
from mien_io.tables import numbers, read_table


@dataclass(frozen=True)
class Labels:
    values: pd.DataFrame
    source: str


def read_labels(path: Path, traits: Sequence[str] = (), column: str = "mean") -> Labels:
    table = read_table(path)
    if "trait" in table:
        table["value"] = numbers(table, column, path)
        values = table.pivot(index="stimulus", columns="trait", values="value")
    else:
        values = pd.DataFrame({c: numbers(table, c, path) for c in table.columns[1:]})
        values.index = pd.Index(table.iloc[:, 0], name="stimulus")
    if values.empty:
        raise MienError(f"{path} has no labels.")
    source = table["source"].iloc[0] if "source" in table else "human"
    return Labels(values[match_traits(traits, list(values), path)], source)
