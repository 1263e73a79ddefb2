"""Errors that are meant for the user."""

import difflib
from collections.abc import Iterable, Sequence

from mien_io.installation import install_command

EXTRA_OF_MODULE = {
    "dlib": "faces",
    "huggingface_hub": "gan",
    "loky": "faces",
    "pooch": "faces",
    "psycopg": "postgres",
    "sklearn": "gan",
    "timm": "gan",
    "torch": "gan",
    "torchvision": "gan",
    "tqdm": "gan",
}


class MienError(Exception):
    """Bad input. The message names the file, the row or key, and the fix."""


def missing_extra(error: ModuleNotFoundError) -> MienError | None:
    """The install command for a failed import, if one of mien's extras provides the module."""
    module = (error.name or "").partition(".")[0]
    if module not in EXTRA_OF_MODULE:
        return None
    command = install_command(EXTRA_OF_MODULE[module])
    return MienError(f"This needs {module}, which is not installed. Run: {command}")


def some_of(names: Iterable[object], most: int = 5) -> str:
    """'a, b, c and 4 more': enough names to find the cause, however many there are."""
    texts = [str(name) for name in names]
    rest = f" and {len(texts) - most} more" if len(texts) > most else ""
    return ", ".join(texts[:most]) + rest


def suggestion(name: str, known: Iterable[str]) -> str:
    """' Did you mean ...?' where a known name is close to this one, else nothing."""
    close = difflib.get_close_matches(name, list(known), n=1)
    return f" Did you mean '{close[0]}'?" if close else ""


def match_known(wanted: Sequence[str], known: Sequence[str], owner: object, noun: str) -> list[str]:
    """Spell the wanted names as `known` does, ignoring case. Wanting none means wanting all."""
    spelling = {name.casefold(): name for name in known}
    for name in wanted:
        if name.casefold() not in spelling:
            raise MienError(
                f"{owner} has no {noun} '{name}'.{suggestion(name, known)} "
                f"It has: {some_of(known, 40)}."
            )
    return list(dict.fromkeys(spelling[name.casefold()] for name in wanted)) or list(known)


def match_traits(wanted: Sequence[str], known: Sequence[str], owner: object) -> list[str]:
    return match_known(wanted, known, owner, "trait")
