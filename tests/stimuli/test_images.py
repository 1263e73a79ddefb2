import struct
import zlib

import cv2
import numpy as np
import pillow_heif
import pytest
from PIL import ExifTags, Image, ImageCms

from mien_io.errors import MienError
from stimuli.images import ImageError, read_image, write_image


@pytest.fixture
def pixels(drawn):
    return drawn[0].image[:, 32:224].copy()


@pytest.mark.parametrize(
    ("name", "least_psnr"),
    [("a.png", 99), ("a.TIF", 99), ("a.bmp", 99), ("a.JPG", 30), ("a.webp", 30), ("a.avif", 30)],
)
def test_usual_formats(tmp_path, pixels, name, least_psnr):
    Image.fromarray(pixels).save(tmp_path / name)
    assert cv2.PSNR(read_image(tmp_path / name), pixels) > least_psnr


@pytest.mark.parametrize("name", ["phone.HEIC", "misnamed.jpg"])
def test_heic_is_turned_once(tmp_path, pixels, name):
    pillow_heif.register_heif_opener()
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    Image.fromarray(np.rot90(pixels)).save(tmp_path / name, "HEIF", quality=90, exif=exif.tobytes())
    assert cv2.PSNR(read_image(tmp_path / name), pixels) > 30


@pytest.mark.parametrize("suffix", [".png", ".tif", ".jpg"])
@pytest.mark.parametrize(
    ("orientation", "stored"),
    [(2, np.fliplr), (3, lambda x: x[::-1, ::-1]), (6, np.rot90), (8, lambda x: np.rot90(x, 3))],
)
def test_exif_rotation(tmp_path, pixels, suffix, orientation, stored):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    Image.fromarray(stored(pixels)).save(tmp_path / f"a{suffix}", exif=exif)
    assert cv2.PSNR(read_image(tmp_path / f"a{suffix}"), pixels) > 30


@pytest.mark.parametrize(
    ("mode", "name"),
    [("L", "a.pgm"), ("LA", "a.png"), ("P", "a.png"), ("CMYK", "a.tif"), ("CMYK", "a.jpg")],
)
def test_modes(tmp_path, pixels, mode, name):
    picture = Image.fromarray(pixels).convert(mode)
    picture.save(tmp_path / name)
    assert cv2.PSNR(read_image(tmp_path / name), np.array(picture.convert("RGB"))) > 30


@pytest.mark.parametrize("name", ["a.png", "a.tif", "a.pgm", "colour.png", "colour.tif"])
def test_sixteen_bits_are_scaled_not_clipped(tmp_path, pixels, name):
    stored = pixels if "colour" in name else np.repeat(pixels[..., :1], 3, axis=2)
    deep = stored[..., ::-1] if "colour" in name else stored[..., 0]
    cv2.imwrite(str(tmp_path / name), deep.astype(np.uint16) * 257)
    assert np.array_equal(read_image(tmp_path / name), stored)


def test_transparent_parts_are_white(tmp_path):
    Image.fromarray(np.uint8([[[0, 0, 0, 0], [200, 0, 0, 255]]])).save(tmp_path / "a.png")
    assert read_image(tmp_path / "a.png").tolist() == [[[255, 255, 255], [200, 0, 0]]]


def test_colour_profile_is_applied(tmp_path):
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    swapped = profile.replace(b"rXYZ", b"?XYZ").replace(b"bXYZ", b"rXYZ").replace(b"?XYZ", b"bXYZ")
    swapped = swapped.replace("sRGB".encode("utf-16-be"), "BGR!".encode("utf-16-be"))
    Image.new("RGB", (4, 4), (200, 100, 30)).save(tmp_path / "a.png", icc_profile=swapped)
    assert read_image(tmp_path / "a.png")[0, 0] == pytest.approx([30, 100, 200], abs=1)


@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.webp", "a.tif", "a.bmp", "a.heic"])
def test_a_truncated_file_is_named(tmp_path, pixels, name):
    pillow_heif.register_heif_opener()
    path = tmp_path / name
    Image.fromarray(pixels).save(path)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(ImageError, match=name):
        read_image(path)


@pytest.mark.filterwarnings("ignore:Image size")
@pytest.mark.parametrize("side", [13_000, 60_000])
def test_an_enormous_picture_is_refused_from_its_header(tmp_path, side):
    Image.new("L", (1, 1)).save(tmp_path / "a.png")
    content = bytearray((tmp_path / "a.png").read_bytes())
    content[16:24] = struct.pack(">II", side, side)
    content[29:33] = struct.pack(">I", zlib.crc32(content[12:29]))
    (tmp_path / "a.png").write_bytes(content)
    with pytest.raises(ImageError, match=r"a\.png is too large"):
        read_image(tmp_path / "a.png")


@pytest.mark.parametrize("suffix", [".png", ".webp", ".tif"])
def test_writing_is_lossless_and_carries_the_note(tmp_path, pixels, suffix):
    path = tmp_path / f"Zoë{suffix}"
    write_image(path, pixels, "Edited by mien")
    assert np.array_equal(read_image(path), pixels)
    assert b"Edited by mien" in path.read_bytes()


def test_an_unknown_output_type_is_refused(tmp_path, pixels):
    with pytest.raises(MienError, match=r"end the name with one of \.png"):
        write_image(tmp_path / "a.docx", pixels)
