"""Fill the thesis's study with simulated raters, and time the handing out of work.

python benchmarks/study_allocation.py [--only fill|timing] [--scratch DIR]
"""

import argparse
import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from study_support import THESIS_FACES, free_port, make_study, mien_serve, running

from study_server.export import study_tables
from study_server.simulation.client import RaterClient
from study_server.simulation.run import simulate


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def fill(scratch: Path) -> None:
    study, copy = make_study(scratch / "thesis"), scratch / "copy"
    took = seconds(lambda: simulate(study, copy, careless=0.15, dropout=0.2))
    tables = study_tables(copy)
    counted = tables.ratings.query("included and question == 'own'")
    per_cell, needed = counted.groupby(["trait", "stimulus"]).size(), THESIS_FACES * 100
    print(f"Simulated in {took:.0f} s: {tables.raters['status'].value_counts().to_dict()}")
    print(f"{len(per_cell):,} cells, with {per_cell.min()} to {per_cell.max()} included ratings")
    print(f"{len(counted):,} included ratings: {len(counted) / needed - 1:.2%} over {needed:,}")
    print(f"Rated twice by one person: {counted.duplicated(['rater', 'trait', 'stimulus']).sum()}")


def time_handing_out(scratch: Path, faces: int) -> None:
    """A consent leases four blocks of 100, writes their 840 trials and commits."""
    study, port = make_study(scratch / str(faces), faces), free_port()
    with running(mien_serve(study, port), port):
        times = [1000 * seconds(RaterClient(port).consent) for _ in range(200)]
    print(
        f"{faces:,} faces x 10 traits, 200 consents of four blocks each: "
        f"median {statistics.median(times):.0f} ms, slowest {max(times):.0f} ms"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=["fill", "timing"])
    parser.add_argument("--scratch", type=Path, help="Default: the system's temporary folder.")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(dir=options.scratch) as scratch:
        if options.only != "timing":
            fill(Path(scratch))
        if options.only != "fill":
            for faces in (THESIS_FACES, 10 * THESIS_FACES):
                time_handing_out(Path(scratch), faces)


if __name__ == "__main__":
    main()
