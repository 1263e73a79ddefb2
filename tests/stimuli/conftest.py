import pytest

from mien.demo.faces import draw_face, write_faces


@pytest.fixture(scope="session")
def drawn():
    return [draw_face(number).face for number in range(6)]


@pytest.fixture
def photos(tmp_path):
    """Six drawn faces, with .tem files and faces.csv."""
    folder = tmp_path / "photos"
    folder.mkdir()
    write_faces(folder, count=6)
    return folder


@pytest.fixture(scope="session")
def london(shared):
    return shared / "data" / "london"
