"""Fill the thesis's study with simulated raters, and time the handing out of work.

python benchmarks/study_allocation.py [--only fill|timing] [--scratch DIR]
"""

import argparse
import statistics
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from urllib.parse import urlencode
from urllib.request import HTTPCookieProcessor, ProxyHandler, build_opener

from study_support import THESIS_FACES, free_port, make_study, mien_serve, peak_megabytes, running

from study_server.export import export_study, study_tables
from study_server.folder import open_study
from study_server.sign_in import new_key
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
    with open_study(copy) as full:
        key = new_key(full, "sign-in")
    time_dashboard(copy, key)
    took = seconds(lambda: export_study(copy, scratch / "export"))
    print(f"Export of {len(tables.ratings):,} answers: {took:.1f} s")


def time_dashboard(study: Path, key: str) -> None:
    port = free_port()
    opener = build_opener(ProxyHandler({}), HTTPCookieProcessor())

    def fetch(path: str, **form: str) -> str:
        body = urlencode(form).encode() if form else None
        with opener.open(f"http://127.0.0.1:{port}{path}", body) as reply:
            return reply.read().decode()

    with running(mien_serve(study, port), port) as group:
        token = fetch("/sign-in").partition('"csrf-token" content="')[2].partition('"')[0]
        first = seconds(lambda: fetch("/sign-in", key=key, csrf_token=token))
        again, raters = (seconds(partial(fetch, f"/dashboard/{page}")) for page in ("", "raters"))
        print(
            f"Dashboard: {first:.2f} s with a fresh ICC, {again:.2f} s again; "
            f"list of raters {raters:.2f} s; server's peak {peak_megabytes(group):.0f} MB"
        )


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
