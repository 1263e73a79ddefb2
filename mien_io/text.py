"""Users' files as text: the one place that turns bytes into letters."""

import codecs
import gzip
import io
import locale
import sys
import zlib
from pathlib import Path

from charset_normalizer import from_bytes

from mien_io.errors import MienError

MAX_BYTES = 500_000_000


def code_pages(platform: str, own: str) -> list[str]:
    """The encodings beside Unicode that a file on this computer is likely to have.

    A table has too few words to tell Western from Central European or Turkish letters. Windows
    says which of them its programs write.
    """
    if platform == "win32" and codecs.lookup(own).name != "utf-8":
        return [own]
    usual = ["cp1252", "cp1251", "cp932", "gb2312", "cp949"]
    return [*usual, "mac_roman"] if platform == "darwin" else usual


CODE_PAGES = code_pages(sys.platform, locale.getencoding())


def read_text(path: Path) -> str:
    """The text of a file in any usual encoding, gzipped or not, without a byte-order mark."""
    return decode(read_bytes(path), path)


def read_bytes(path: Path) -> bytes:
    if path.stat().st_size > MAX_BYTES:
        raise too_large(path)
    content = path.read_bytes()
    if content.startswith(b"\x1f\x8b"):
        try:
            content = gzip.GzipFile(fileobj=io.BytesIO(content)).read(MAX_BYTES + 1)
        except (OSError, EOFError, zlib.error) as error:
            raise MienError(f"{path} is a damaged gzip file. Copy or download it again.") from error
    if len(content) > MAX_BYTES:
        raise too_large(path)
    return content


def too_large(path: Path) -> MienError:
    return MienError(
        f"{path} is too large: a file may have {MAX_BYTES // 10**6} MB when unpacked. Split it."
    )


def decode(content: bytes, path: Path) -> str:
    encodings = ["utf_8", "utf_16", *CODE_PAGES]
    readings = from_bytes(content, threshold=10, cp_isolation=encodings, preemptive_behaviour=False)
    # Not `best()`, which ranks a code page above valid UTF-8 for some short texts.
    reading = max(readings, key=lambda each: each.encoding == "utf_8", default=None)
    if reading is None or "\0" in str(reading):
        raise MienError(f"{path} is not readable as text. Save it as UTF-8 (in Excel: CSV UTF-8).")
    return str(reading).lstrip("\ufeff")
