"""Time every command, dashboard page and main Python call, with peak memory, at three sizes.

    python -m benchmarks.everything FACES OUT [--sizes small,thesis,tenfold] [--only report,pairs]

FACES is a folder of aligned photos, such as OMI's. OUT gets the inputs, each step's output and log,
and times.csv. Steps use what earlier ones wrote, so --only needs an OUT that had a full run.
"""

import argparse
import csv
from collections.abc import Iterator
from pathlib import Path

from benchmarks.everything import calls, commands, pages
from benchmarks.everything.inputs import SIZES, make_inputs
from benchmarks.everything.measuring import Step, Usage

Results = dict[tuple[str, str], Usage]
"""By step and size."""


def steps(folder: Path, size: str) -> Iterator[Step]:
    for interface in (commands, pages, calls):
        yield from interface.steps(folder, SIZES[size])


def read_results(path: Path) -> Results:
    if not path.exists():
        return {}
    with path.open(newline="", encoding="utf-8") as file:
        _, *rows = csv.reader(file)
    return {(step, size): Usage(*map(float, usage)) for step, size, *usage in rows}


def write_results(path: Path, results: Results) -> None:
    with path.open("w", newline="", encoding="utf-8") as file:
        rows = [(*key, *usage) for key, usage in results.items()]
        csv.writer(file).writerows([("step", "size", *Usage._fields), *rows])


def show(results: Results) -> None:
    sizes = [size for size in SIZES if any(size == done for _, done in results)]
    print(f"\n| Step | {' | '.join(sizes)} |\n|---|{'---|' * len(sizes)}")
    for step in dict.fromkeys(step for step, _ in results):
        cells = [str(results.get((step, size), "")) for size in sizes]
        print(f"| {step} | {' | '.join(cells)} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("faces", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--sizes", default=",".join(SIZES))
    parser.add_argument("--only", default="", help="Run the steps whose names hold these words.")
    options = parser.parse_args()
    table = options.out / "times.csv"
    results = read_results(table)
    for size in options.sizes.split(","):
        folder = options.out.resolve() / size
        make_inputs(options.faces, folder, SIZES[size])
        for name, run in steps(folder, size):
            if any(word in name for word in options.only.split(",")):
                results[name, size] = run()
                print(f"{size:8} {name:50} {results[name, size]}", flush=True)
                write_results(table, results)
    show(results)


if __name__ == "__main__":
    main()
