"""The REML fit beside R's lme4 on Sutherland's ratings: its answers and its time.

python benchmarks/variance_speed.py DATA [--trait NAME]

DATA holds sutherland2020/. Needs Rscript with lme4. Both sides are timed from a loaded table to
the variances, and take their best of several runs where one is short.
"""

import argparse
import subprocess
import tempfile
import timeit
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from analysis.design import Design
from analysis.reml import fit_reml
from analysis.variance import variance_components

LME4 = """
suppressMessages(library(lme4))
arguments <- commandArgs(TRUE)
ratings <- read.csv(arguments[1], stringsAsFactors = TRUE)
model <- rating ~ 1 + (1 | stimulus) + (1 | rater)
if (arguments[2] == "repeats") model <- update(model, ~ . + (1 | stimulus:rater))
seconds <- Inf
for (run in seq_len(if (arguments[2] == "sparse") 7 else 1))
  seconds <- min(seconds, system.time(fit <- lmer(model, ratings))[["elapsed"]])
parts <- as.data.frame(VarCorr(fit))
order <- match(c("stimulus", "rater", "stimulus:rater", "Residual"), parts$grp, 0)
cat(seconds, parts$vcov[order])
"""


def lme4(ratings: pd.DataFrame, design: str) -> tuple[float, np.ndarray]:
    with tempfile.TemporaryDirectory() as name:
        table, script = Path(name, "ratings.csv"), Path(name, "fit.R")
        ratings.to_csv(table, index=False)
        script.write_text(LME4)
        output = subprocess.check_output(["Rscript", script, table, design], text=True)
    seconds, *variances = map(float, output.split())
    return seconds, np.array(variances)


def fit(ratings: pd.DataFrame) -> np.ndarray:
    return fit_reml(Design.of(ratings)).variances


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--trait")
    arguments = parser.parse_args()
    long, sparse = (
        pd.read_csv(arguments.data / "sutherland2020" / name).rename(
            columns={"rater_id": "rater", "face_id": "stimulus"}
        )
        for name in ("ratings_long.csv.gz", "ratings_sparse.csv")
    )
    rows = []
    for design, table in (
        ("sparse", sparse),
        ("complete", long[long["block"] == 1]),
        ("repeats", long),
    ):
        for trait, ratings in table.groupby("trait"):
            if arguments.trait not in (None, trait):
                continue
            theirs, variances = lme4(ratings, design)
            ours, with_intervals = (
                min(timeit.repeat(partial(call, ratings), number=1, repeat=3))
                for call in (fit, variance_components)
            )
            gap = np.abs(fit(ratings) / variances - 1).max()
            rows.append((design, trait, theirs, ours, with_intervals, theirs / ours, gap))
    names = [
        "design",
        "trait",
        "lme4 s",
        "mien s",
        "with intervals s",
        "times as fast",
        "largest gap",
    ]
    print(pd.DataFrame(rows, columns=names).to_string(index=False, float_format="{:.3g}".format))


if __name__ == "__main__":
    main()
