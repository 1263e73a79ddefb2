"""Set mien up in .venv, with nothing but Python, then run the demo or the tests.

python bootstrap.py demo [OPTIONS OF mien demo]
python bootstrap.py test [OPTIONS OF pytest]
python bootstrap.py install
"""

import hashlib
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PROGRAMS = ENVIRONMENT / ("Scripts" if os.name == "nt" else "bin")
PYTHON = str(PROGRAMS / "python")
EXTRAS = {"demo": "all", "install": "all", "test": "all,test"}
# Where a library has no wheel, say so at once, and not after an hour of compiling it.
NO_COMPILING = ["--only-binary", ":all:", "--no-binary", "face-recognition-models"]
FAILED = """\
The installation failed; pip's message is above. The full install needs Python 3.11 to 3.14, on
Linux, 64-bit Windows, or an Apple-silicon Mac with macOS 14 or later. To try another Python, first
delete .venv. On other computers, `python -m pip install .` still gives you studies and reports."""


def install(extras: str) -> None:
    """Install the tested versions, unless this was done since they last changed."""
    pins = ROOT / "constraints.txt"
    digest = hashlib.sha256(pins.read_bytes() + (ROOT / "pyproject.toml").read_bytes()).hexdigest()
    stamp = ENVIRONMENT / f"installed-{extras}-{digest[:16]}"
    if stamp.exists():
        return
    print("Installing mien into .venv. The first time takes a few minutes.", flush=True)
    if not (ENVIRONMENT / "pyvenv.cfg").exists():
        venv.create(ENVIRONMENT, with_pip=True, symlinks=os.name != "nt")
    pip = [PYTHON, "-m", "pip", "install", "--quiet", "--constraint", pins.name]
    if subprocess.call([*pip, *NO_COMPILING, "--editable", f".[{extras}]"], cwd=ROOT):
        sys.exit(FAILED)
    stamp.touch()


def main(task: str = "", *options: str) -> int:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("mien needs Python 3.11 or later.")
    if task not in EXTRAS:
        sys.exit(__doc__)
    install(EXTRAS[task])
    if task == "test":
        return subprocess.call([PYTHON, "-m", "pytest", "-n", "2", *options], cwd=ROOT)
    activate = PROGRAMS / "activate" if os.name == "nt" else f"source {PROGRAMS / 'activate'}"
    print(f"To use the mien command in a terminal, first run: {activate}", flush=True)
    return subprocess.call([str(PROGRAMS / "mien"), "demo", *options]) if task == "demo" else 0


if __name__ == "__main__":
    try:
        sys.exit(main(*sys.argv[1:]))
    except KeyboardInterrupt:
        sys.exit(130)
