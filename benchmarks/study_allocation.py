"""Fill the thesis's study with simulated raters, and time the handing out of work.

python benchmarks/study_allocation.py [--only fill|timing] [--scratch DIR]
"""

import argparse
import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from study_support import THESIS_FACES, make_study

from study_server.app import create_app
from study_server.export import export_study, study_tables
from study_server.folder import open_study
from study_server.overview import agreement, overview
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
    with open_study(copy) as full:
        print(f"Coverage and funnel: {seconds(lambda: overview(full)):.2f} s")
        print(f"Live ICC: {seconds(lambda: agreement(full)):.2f} s")
    took = seconds(lambda: export_study(copy, scratch / "export"))
    print(f"Export of {len(tables.ratings):,} answers: {took:.1f} s")


def time_handing_out(scratch: Path, faces: int) -> None:
    """A consent leases four blocks of 100, writes their 840 trials and commits."""
    with open_study(make_study(scratch / str(faces), faces), serving=True) as study:
        client, times = create_app(study).test_client(), []
        for number in range(200):
            start = time.perf_counter()
            reply = client.post("/api/consent", json={"visit": f"{number:020}"})
            times.append(1000 * (time.perf_counter() - start))
            assert reply.status_code == 200, reply.text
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
