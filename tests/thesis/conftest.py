import pytest

from mien.demo.faces import write_faces


@pytest.fixture(scope="session")
def drawn(tmp_path_factory):
    """Drawn faces in faces/, and labels.csv with a rated, a binary and an Action Unit trait."""
    folder = tmp_path_factory.mktemp("drawn")
    scores = write_faces(folder / "faces", count=44, size=96)
    labels = scores[["trustworthy"]] * 1.2 + 5
    labels["dominant"] = (scores["dominant"] > 0).astype(int)
    labels["AU12"] = (scores["youthful"] + 2).clip(0, 5)
    labels.iloc[3, 0] = None
    labels.round(3).to_csv(folder / "labels.csv", index_label="stimulus")
    return folder


@pytest.fixture(scope="session")
def tiny(drawn):
    """The arguments that train a tiny model."""

    def arguments(out, preset="thesis-128", steps=2, judge="none"):
        data = [drawn / "faces", "--labels", drawn / "labels.csv", "--out", out]
        size = ["--size", 32, "--width", 4, "--batch-size", 2, "--steps", steps, "--rate", 0.003]
        rest = ["--preset", preset, "--judge", judge, "--device", "cpu"]
        return [str(word) for word in ("train", *data, *size, *rest)]

    return arguments


@pytest.fixture(scope="session")
def models(mien, tiny, tmp_path_factory):
    """A folder with a tiny model of each architecture. Only thesis-128 has a judge."""
    folder = tmp_path_factory.mktemp("models")
    mien(*tiny(folder / "thesis-128", judge="edges"))
    for preset in ("stgan-bce", "ganimation"):
        mien(*tiny(folder / preset, preset))
    return folder
