"""Time and peak memory of `mien report`, from the command's start to its last file.

python benchmarks/report_speed.py DATA

Peak memory needs Linux or macOS.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from simulated_ratings import choices, likert_ratings


def write_study(folder: Path, faces: int, traits: int) -> list[str]:
    """Simulated ratings as a study collects them: both questions, exclusions and groups."""
    random, parts = np.random.default_rng(0), []
    for trait in range(traits):
        own = likert_ratings(random, faces, 10, 100).assign(trait=f"trait {trait}", question="own")
        own["rater"] = (own["rater"] + trait * (own["rater"].max() + 1)) % max(faces // 4, 20)
        others = (own["rating"] + random.integers(-1, 2, len(own))).clip(1, 9)
        parts += [own, own.assign(question="others", rating=others)]
    ratings = pd.concat(parts).drop(columns="truth")
    ratings = ratings.assign(included=ratings["rater"] % 40 > 0, gender=ratings["rater"] % 2)
    table, groups = folder / f"ratings-{faces}.csv", folder / f"faces-{faces}.csv"
    ratings.to_csv(table, index=False)
    pd.DataFrame({"stimulus": range(faces), "gender": np.arange(faces) % 2}).to_csv(
        groups, index=False
    )
    return [str(table), "--faces", str(groups)]


def write_validation(folder: Path) -> list[str]:
    random, table = np.random.default_rng(0), folder / "choices.csv"
    pd.concat([choices(random).assign(trait=f"trait {n}") for n in range(10)]).to_csv(
        table, index=False
    )
    return [str(table)]


def measure(arguments: list[str], out: Path) -> tuple[float, float]:
    command = [sys.executable, "-m", "mien", "report", *arguments, "--out", str(out), "--overwrite"]
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"This failed: {' '.join(command)}")
    return time.perf_counter() - start, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        cases = {
            "Sutherland, sparse: 4,491 ratings": lambda: [
                str(data / "sutherland2020/ratings_sparse.csv")
            ],
            "validation: 10 traits, 5,000 choices": lambda: write_validation(folder),
            "London, wide: 256,326 ratings": lambda: [str(data / "london/ratings_wide.csv")],
            "Sutherland: 545,850 ratings": lambda: [
                str(data / "sutherland2020/ratings_long.csv.gz")
            ],
            "OMI: 1,259,219 ratings": lambda: [str(data / "omi/attribute_ratings.csv.gz")],
            "thesis: 1,611 faces, 10 traits": lambda: write_study(folder, 1611, 10),
            "ten times the thesis": lambda: write_study(folder, 16110, 10),
        }
        for case, arguments in cases.items():
            seconds, megabytes = measure(arguments(), folder / "report")
            print(f"{case:40}{seconds:6.1f} s{megabytes:7.0f} MB", flush=True)


if __name__ == "__main__":
    main()
