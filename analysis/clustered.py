"""Means and differences whose intervals respect two crossed samples, such as faces and raters."""

import math
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from analysis.estimate import Estimate, t_margin


class Contrast(NamedTuple):
    value: float
    se: float
    df: float

    def interval(self, least: float, most: float) -> Estimate:
        """Cut off at the possible values: with few raters, a t interval runs far past them."""
        margin = t_margin(self.se, self.df)
        return Estimate(self.value, max(self.value - margin, least), min(self.value + margin, most))

    @property
    def p(self) -> float:
        if self.se < 1e-12:
            return 1.0 if abs(self.value) < 1e-12 else 0.0
        return two_sided_p(self.value / self.se, self.df)


def two_sided_p(t: float, df: float) -> float:
    return float(2 * special.stdtr(df, -abs(t)))


def clustered_contrast(
    values: pd.Series, unit: pd.Series, other: pd.Series | None, signs: np.ndarray | None = None
) -> Contrast:
    """The mean of `values`, or with `signs` the mean of the +1 rows less that of the -1 rows.

    Each `unit` lies in one group, and `other` cuts across. The variance is the two-way
    cluster-robust one, never less than either one-way variance, with Satterthwaite's degrees of
    freedom. Every group needs two units.
    """
    y, units = values.to_numpy(float), pd.factorize(unit)[0]
    signs = np.ones(len(y)) if signs is None else signs
    value, influence, parts = 0.0, np.zeros(len(y)), []
    for sign in np.unique(signs):
        rows = signs == sign
        value += sign * y[rows].mean()
        influence[rows] = sign * (y[rows] - y[rows].mean()) / rows.sum()
        parts.append(_one_way(influence[rows], units[rows]))
    variance = sum(part for part, _ in parts)
    if other is not None and other.nunique() > 1:
        others = pd.factorize(other)[0]
        parts.append(_one_way(influence, others))
        cells, _ = _one_way(influence, pd.factorize(units * (others.max() + 1) + others)[0])
        variance = max(variance + parts[-1][0] - cells, variance, parts[-1][0])
    spread = sum(part**2 / df for part, df in parts)
    fewest = min(df for _, df in parts)
    df = max(variance**2 / spread, fewest) if spread else fewest
    return Contrast(float(value), math.sqrt(variance), df)


def _one_way(influence: np.ndarray, cluster: np.ndarray) -> tuple[float, float]:
    """The variance, and its degrees of freedom: fewer where a few clusters hold most rows."""
    sizes, totals = np.bincount(cluster), np.bincount(cluster, influence)
    if np.count_nonzero(sizes) < 2:
        return math.nan, 1.0
    effective = len(cluster) ** 2 / float(sizes @ sizes)
    return float(totals @ totals) * effective / (effective - 1), max(effective - 1, 1.0)


def holm(p: pd.Series) -> pd.Series:
    """Holm's correction over the tests that could be made."""
    # statsmodels' version runs the garbage collector, which takes longer than all the tests.
    made = p.dropna().sort_values()
    return (made * np.arange(len(made), 0, -1)).cummax().clip(upper=1).reindex(p.index)
