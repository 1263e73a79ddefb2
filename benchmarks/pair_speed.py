"""Time `mien pairs` and the dashboard's slider with one model, on a folder of photos.

    python benchmarks/pair_speed.py MODEL OMI/test

Each photo gives one pair, so nothing is shared among pairs. Landmarks are not cached. The slider
is timed in Chromium, from its input event to the decoded picture, against a real `mien serve`.
"""

import argparse
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from playwright.sync_api import sync_playwright

from mien_io.model_card import read_card
from stimuli.collection import find_images

MIEN = [sys.executable, "-m", "mien"]
MOVE_SLIDER = """async (level) => {
  const [slider, image] = ["[type=range]", "#edited"].map((name) => document.querySelector(name));
  const loaded = new Promise((resolve) => image.addEventListener("load", resolve, { once: true }));
  const started = performance.now();
  slider.value = level;
  slider.dispatchEvent(new Event("input", { bubbles: true }));
  await loaded;
  await image.decode();
  return performance.now() - started;
}"""


def copies(files: list[Path], folder: Path) -> Path:
    folder.mkdir()
    for file in files:
        shutil.copy(file, folder)
    return folder


def time_pairs(model: Path, photos: Path, *options: str) -> float:
    with tempfile.TemporaryDirectory() as scratch:
        command = [*MIEN, "pairs", model, photos, "--out", Path(scratch, "pairs"), *options]
        started = time.perf_counter()
        subprocess.run(command, check=True, capture_output=True, env=uncached(Path(scratch)))
        return time.perf_counter() - started


def uncached(scratch: Path) -> dict[str, str]:
    return os.environ | {"MIEN_CACHE": str(scratch / "cache")}


def time_slider(model: Path, photos: Path, study: Path) -> list[float]:
    subprocess.run([*MIEN, "init", study, "--images", photos], check=True, capture_output=True)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = str(probe.getsockname()[1])
    command = [*MIEN, "serve", study, "--model", model, "--port", port]
    quiet = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, text=True, **quiet) as server, sync_playwright() as playwright:
        try:
            link = next(line for line in server.stdout if line.startswith("Dashboard")).split()[-1]
            page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
            page.goto(link)
            page.get_by_role("link", name="Editor").click()
            page.wait_for_selector("#edited[src]")
            page.wait_for_load_state("networkidle")
            times = []
            for move, level in enumerate(np.linspace(-2, 2, 40).round(1).tolist()):
                times.append(page.evaluate(MOVE_SLIDER, level))
                # Some moves come just as the judge has begun on the one before.
                page.wait_for_timeout((0, 270, 600)[move % 3])
            return times
        finally:
            server.send_signal(signal.SIGTERM)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("photos", type=Path)
    parser.add_argument("--faces", type=int, default=25)
    options = parser.parse_args()
    files = list(find_images(options.photos)["file"][: options.faces])
    traits = read_card(options.model).traits
    with tempfile.TemporaryDirectory() as scratch:
        one, many = copies(files[:1], Path(scratch, "one")), copies(files, Path(scratch, "many"))
        alone = time_pairs(options.model, one, "--traits", traits[0])
        before = sum(os.times()[2:4])
        together = time_pairs(options.model, many, "--traits", traits[0])
        processor = sum(os.times()[2:4]) - before
        print(f"1 pair, start-up and report included: {alone:.1f} s")
        print(f"{len(files)} pairs: {together:.1f} s, or {together / len(files):.2f} s a pair")
        print(f"processor time: {processor / len(files):.2f} s a pair")
        print(f"each further pair: {(together - alone) / (len(files) - 1):.2f} s")
        times = time_slider(options.model, many, Path(scratch, "study"))
        print(f"slider: median {np.median(times):.0f} ms, slowest {max(times):.0f} ms")


if __name__ == "__main__":
    main()
