"""What the study server's benchmarks share. They run on Linux, on 127.0.0.1 alone."""

import os
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from study_server.create import create_rating_study

THESIS_FACES = 1611


def make_study(folder: Path, faces: int = THESIS_FACES, side: int = 16, **settings: Any) -> Path:
    """A study of the ten default traits, whose pictures are noise."""
    photos = folder.with_name(f"{folder.name}-photos")
    photos.mkdir()
    first = photos / "0.png"
    noise = np.random.default_rng(0).integers(0, 256, (side // 8, side // 8, 3), np.uint8)
    Image.fromarray(noise).resize((side, side)).save(first)
    picture = first.read_bytes()
    for number in range(1, faces):  # a study leaves out identical files; decoders ignore the tail
        (photos / f"{number}.png").write_bytes(picture + str(number).encode())
    create_rating_study(folder, photos, settings=settings)
    return folder


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextmanager
def running(command: Sequence[object], port: int, cwd: Path | None = None) -> Iterator[int]:
    """Yield a listening server's process group, and end it with SIGKILL."""
    quiet = subprocess.DEVNULL
    arguments = list(map(str, command))
    for ending in (signal.SIGTERM, signal.SIGHUP):  # by default these would skip the `finally`
        signal.signal(ending, lambda number, frame: sys.exit(128 + number))
    with subprocess.Popen(
        arguments, cwd=cwd, stdout=quiet, stderr=quiet, process_group=0
    ) as process:
        try:
            while not _is_listening(port):
                if process.poll() is not None:
                    raise SystemExit(f"{' '.join(arguments)} did not start.")
                time.sleep(0.05)
            yield process.pid
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
    while _is_listening(port):
        time.sleep(0.02)


def mien_serve(study: Path, port: int) -> list[object]:
    return [sys.executable, "-P", "-m", "mien", "serve", study, "--port", port]


def _is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def peak_megabytes(group: int) -> float:
    """The sum of each process's peak resident memory, so shared libraries count repeatedly."""
    total = 0
    for status in Path("/proc").glob("[0-9]*/status"):
        with suppress(OSError):
            if os.getpgid(int(status.parent.name)) == group:
                total += int(status.read_text().partition("VmHWM:")[2].split()[0])
    return total / 1024
