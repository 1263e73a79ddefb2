"""How many ratings a face a target reliability takes, from pilot data."""

import math

import pandas as pd

from analysis.estimate import Estimate
from mien_io.errors import MienError


def ratings_needed(single: float, target: float) -> int | None:
    """Spearman-Brown, solved for the number of ratings. None where no number is enough.

    >>> ratings_needed(0.25, 0.8)
    12
    """
    if not 0 < target < 1:
        raise MienError(f"The target reliability must lie between 0 and 1, not {target}.")
    if not single > 1e-6:
        return None
    return max(1, math.ceil(target * (1 - single) / (single * (1 - target)) - 1e-9))


def plan_ratings(reliability: pd.DataFrame, target: float = 0.8) -> pd.DataFrame:
    """For each trait of a reliability table, the ratings a face that reach `target`.

    `needed` holds where faces get different raters; `fewest` and `most` follow from its ICC's 95%
    interval. `same_raters` holds where every rater sees every face, so that offsets cancel.
    """
    rows = []
    for trait, measures in reliability.groupby("trait", sort=False):
        found = {
            row.measure: Estimate(row.estimate, row.ci_low, row.ci_high, row.note)
            for row in measures.itertuples()
        }
        icc = found["ICC(A,1)"] if found["ICC(A,1)"].exists else found["ICC(1,1)"]
        values = icc.estimate, icc.ci_high, icc.ci_low, found["ICC(C,1)"].estimate
        counts = [ratings_needed(value, target) for value in values]
        note = icc.note
        if counts[2] is None and not note:
            note = "The pilot cannot rule out that raters do not agree at all."
        rows.append((trait, target, icc.estimate, measures["k"].iloc[0], *counts, note))
    whole = ["needed", "fewest", "most", "same_raters"]
    table = pd.DataFrame(rows, columns=["trait", "target", "icc", "now", *whole, "note"])
    return table.astype(dict.fromkeys(whole, "Int64"))
