import pytest

from mien.demo.faces import write_faces


@pytest.fixture(scope="session")
def photos(tmp_path_factory):
    """Six drawn faces, three of each gender. Copy the folder before changing it."""
    folder = tmp_path_factory.mktemp("drawn") / "photos"
    write_faces(folder, count=6, size=128)
    return folder
