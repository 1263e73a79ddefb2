import pytest

from mien.demo.faces import write_faces


@pytest.fixture(scope="session")
def drawn(tmp_path_factory):
    """A folder of drawn faces, and a wide table of their true scores."""
    folder = tmp_path_factory.mktemp("drawn")
    (folder / "faces").mkdir()
    write_faces(folder / "faces", count=80, size=128).to_csv(folder / "scores.csv")
    return folder / "faces", folder / "scores.csv"


@pytest.fixture(scope="session")
def small_model(drawn, mien, tmp_path_factory):
    faces, scores = drawn
    model = tmp_path_factory.mktemp("small") / "model"
    mien("train", faces, "--labels", scores, "--out", model, "--preset", "small", "--steps", 60)
    return model
