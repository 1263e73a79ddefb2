import gzip
import io
import threading
import zipfile
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

RATINGS = b"rating,attribute,rating_type,stimulus\n50,age,normal,1\n"


def zipped(files):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return packed.getvalue()


@pytest.fixture
def makers(tmp_path_factory):
    """A local server with an archive laid out as the makers' is."""
    folder = tmp_path_factory.mktemp("server")
    ratings = zipped({"attribute_ratings.csv": RATINGS, "__MACOSX/._attribute_ratings.csv": b"x"})
    files = {"LICENSE.txt": "terms", "attribute_means.csv": "means", "images/1.jpg": "one"}
    files |= {"attribute_ratings.zip": ratings, "validation_images/2.jpg": "two"}
    whole = zipped({f"omi-53bb/{name}": content for name, content in files.items()})
    (folder / "omi.zip").write_bytes(whole)
    (folder / "cut.zip").write_bytes(whole[:200])
    with HTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder)
    ) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_omi_is_laid_out_and_its_licence_shown(mien, makers, tmp_path):
    out = tmp_path / "omi"
    assert "CC BY-NC-SA 4.0" in mien("dataset", "omi", "--from", f"{makers}/omi.zip", "--out", out)
    assert [path.name for path in (out / "images").iterdir()] == ["1.jpg"]
    assert gzip.decompress((out / "attribute_ratings.csv.gz").read_bytes()) == RATINGS
    assert (out / "LICENSE.txt").read_text() == "terms"


@pytest.mark.parametrize(("file", "message"), [("cut", "not a whole copy"), ("gone", "--from")])
def test_a_failed_download_leaves_nothing(mien, makers, tmp_path, file, message):
    options = ("--from", f"{makers}/{file}.zip", "--out", tmp_path / "omi")
    assert message in mien("dataset", "omi", *options, fails=True)
    assert not any(tmp_path.iterdir())
