import re
import shlex
import zipfile
from pathlib import Path

import pandas as pd

from mien.demo.faces import write_faces
from mien.demo.loop import opinions_around
from stimuli.images import read_image, write_image

TUTORIAL = Path(__file__).parents[2] / "docs" / "tutorial.md"


def stand_in_for_omi(folder):
    """An archive like OMI's, of drawn faces and made-up ratings."""
    scores = write_faces(folder, count=40, size=192)
    with zipfile.ZipFile(folder / "ratings.zip", "w") as ratings:
        ratings.writestr("attribute_ratings.csv", opinions_around(scores, 0).to_csv(index=False))
    with zipfile.ZipFile(folder / "omi.zip", "w") as archive:
        archive.writestr("omi/LICENSE.txt", "terms")
        archive.writestr("omi/attribute_means.csv", scores.to_csv())
        archive.write(folder / "ratings.zip", "omi/attribute_ratings.zip")
        for name in scores.index:
            write_image(folder / "face.jpg", read_image(folder / f"{name}.png"))
            archive.write(folder / "face.jpg", f"omi/images/{name}.jpg")
    return folder / "omi.zip"


def test_the_tutorials_commands_run_in_order(mien, tmp_path, tmp_path_factory, monkeypatch):
    archive = stand_in_for_omi(tmp_path_factory.mktemp("omi"))
    added = {"dataset": ["--from", archive], "train": ["--preset", "small", "--minutes", 0.02]}
    monkeypatch.chdir(tmp_path)
    for block in re.findall(r"```sh\n(.*?)```", TUTORIAL.read_text(encoding="utf-8"), re.DOTALL):
        for _, *words in map(shlex.split, block.splitlines()):
            mien(*words, *added.get(words[0], []))
    accuracy = pd.read_csv(tmp_path / "validation-report" / "accuracy.csv")
    assert set(accuracy["trait"]) == {"trustworthy", "dominant"}
    assert (accuracy["n"] >= 100).all()
