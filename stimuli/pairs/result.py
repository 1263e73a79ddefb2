"""A finished pair set, as tables."""

from dataclasses import dataclass

import pandas as pd

from stimuli.pairs.strangers import IdentityCheck


@dataclass(frozen=True)
class PairSet:
    pairs: pd.DataFrame
    """As in pairs.csv."""
    continua: pd.DataFrame
    """As in continua.csv; empty unless steps were asked for."""
    skipped: dict[str, str]
    """The stimuli that could not be used, and why."""
    identity: IdentityCheck | None
    unjudged: list[str]
    """The traits whose estimates flagged nothing, because the judge cannot tell."""

    def summary(self) -> pd.DataFrame:
        """A row for each trait and strength. Shifts are high minus low, in SDs of the ratings."""
        shift = self.pairs["estimated_shift_sd"]
        pairs = self.pairs.assign(right=(shift > 0).astype(float).where(shift.notna()))
        return pairs.groupby(["trait", "strength"], sort=False, as_index=False).agg(
            pairs=("pair", "size"),
            requested_shift_sd=("requested_shift_sd", "first"),
            estimated_shift_sd=("estimated_shift_sd", "mean"),
            right_direction=("right", "mean"),
            flagged=("flagged", "sum"),
        )
