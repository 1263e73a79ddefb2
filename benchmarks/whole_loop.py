"""Run the whole loop on OMI's faces with `mien` commands alone, and time each one.

    python benchmarks/whole_loop.py OMI OUT --minutes 10

OMI holds train/, test/, attribute_ratings.csv.gz and attribute_means.csv. Simulated raters draw
their opinions from OMI's real ratings. Those of the validation study never see the pictures, so
its accuracy says nothing about the edits.
"""

import argparse
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd

TRAITS = "trustworthy,attractive,dominant,smart"


def mien(*arguments: object) -> None:
    words = [str(argument) for argument in arguments]
    print(f"\n$ mien {' '.join(words)}", flush=True)
    started = time.perf_counter()
    if subprocess.run([sys.executable, "-m", "mien", *words], check=False).returncode:
        sys.exit(f"mien {words[0]} failed")
    print(f"[{time.perf_counter() - started:.1f} s]", flush=True)


def agreement_with_omi(labels_file: Path, means_file: Path) -> pd.DataFrame:
    labels = pd.read_csv(labels_file, dtype={"stimulus": str})
    ours = labels.pivot(index="stimulus", columns="trait", values="mean")
    published = pd.read_csv(means_file, dtype={"stimulus": str}).set_index("stimulus")
    return pd.DataFrame(
        {
            "faces": ours.count(),
            "ratings_a_face": labels.groupby("trait")["n"].mean(),
            "pearson_r": ours.corrwith(published.loc[ours.index, ours.columns]),
        }
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("omi", type=Path)
    parser.add_argument("out", type=Path, help="a new folder")
    parser.add_argument("--minutes", type=float, default=10, help="of training")
    parser.add_argument("--preset", default="default")
    options = parser.parse_args()
    omi, out = options.omi, options.out
    if out.exists() and any(out.iterdir()):
        parser.error(f"{out} is not empty")

    study, rated, report = out / "study", out / "study-simulated", out / "report"
    mien("init", study, "--images", omi / "train", "--traits", TRAITS, "--ratings-per-face", 10)
    real = ["--from", omi / "attribute_ratings.csv.gz", "--from-scale", 0, 100]
    mien("simulate", study, "--out", rated, *real)
    mien("export", rated, "--out", out / "export")
    mien("report", rated, "--out", report)

    model, pairs = out / "model", out / "pairs"
    budget = ["--preset", options.preset, "--minutes", options.minutes]
    mien("train", omi / "train", "--labels", report / "labels.csv", "--out", model, *budget)
    mien("pairs", model, omi / "test", "--out", pairs)

    validation, chosen = out / "validation", out / "validation-simulated"
    mien("init", validation, "--pairs", pairs / "pairs.csv", "--flagged", "keep")
    mien("simulate", validation, "--out", chosen)
    mien("report", chosen, "--out", out / "validation-report", "--reliability", report)

    print("\nLabels from the simulated study against OMI's published means:")
    table = agreement_with_omi(report / "labels.csv", omi / "attribute_means.csv")
    print(table.round(3).to_string())
    print(f"\nThe pairs are in {pairs / 'pairs.csv'}")


if __name__ == "__main__":
    main()
