"""A folder of pictures as a table: each one's id, its file and its groups."""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path

import pandas as pd

from mien_io.errors import MienError, some_of
from mien_io.records import RECORD_NAME
from mien_io.tables import find_column, read_table
from stimuli.images import SUFFIXES

FACES_TABLE = "faces.csv"
SHEETS_FOLDER = "contact-sheets"
_SIDE_FOLDERS = {SHEETS_FOLDER, "__MACOSX", "@eaDir"}
_ID_COLUMNS = ("stimulus", "stimulusid", "stim", "faceid", "face", "imageid", "image", "id", "name")
_FILE_COLUMNS = ("file", "filename", "filepath", "path", "imagefile", "imagepath")


def find_images(folder: Path, faces: Path | None = None) -> pd.DataFrame:
    """A row for each picture: `stimulus` (text), `file` (Path) and the group columns of `faces`.

    `faces` defaults to faces.csv in the folder. A picture that it leaves out has '' for each
    group. `attrs["notes"]` holds sentences about such mismatches, for the user to see.
    """
    folder = Path(folder)
    notes: list[str] = []
    files = _picture_files(folder, notes)
    ids = [_composed(file.relative_to(folder).with_suffix("").as_posix()) for file in files]
    images = pd.DataFrame({"stimulus": ids, "file": files})
    if faces := faces or faces_table_in(folder):
        images = _join_table(images, Path(faces), folder, notes)
    clashes = images[images["stimulus"].str.casefold().duplicated(keep=False)]
    if len(clashes):
        name = clashes["stimulus"].iloc[0]
        same = clashes["file"][clashes["stimulus"].str.casefold() == name.casefold()]
        raise MienError(f"{some_of(same)} have the same id, '{name}'. Rename or remove one.")
    images.attrs["notes"] = notes
    return images


def faces_table_in(folder: Path) -> Path | None:
    return next((file for file in folder.iterdir() if file.name.lower() == FACES_TABLE), None)


def group_columns(images: pd.DataFrame) -> list[str]:
    return [column for column in images.columns if column not in ("stimulus", "file")]


def match_names(names: Iterable[str], stimuli: Iterable[str]) -> dict[str, str]:
    """For each stimulus, the name from a table that means it, where exactly one does.

    Each is tried in turn: the id itself; another letter case or an added extension; the file's
    name without its folders; a number without its leading zeros; the start of the file's name up
    to a separator ('001' for '001_03'). One name may thus cover several pictures of a person.
    """
    names, pending = list(dict.fromkeys(names)), list(stimuli)
    rules: list[tuple[Callable[[str], str], Callable[[str], list[str]]]] = [
        (str, lambda stimulus: [stimulus]),
        (_plain, lambda stimulus: [_plain(stimulus)]),
        (_plain, lambda stimulus: [_leaf(stimulus)]),
        (lambda name: _unpadded(_plain(name)), lambda stimulus: [_unpadded(_leaf(stimulus))]),
        (lambda name: _unpadded(_plain(name)), _starts),
    ]
    matched: dict[str, str] = {}
    for key_of_name, keys_of_stimulus in rules:
        taken, meanings = set(matched.values()), defaultdict(list)
        for name in names:
            if name not in taken:
                meanings[key_of_name(name)].append(name)
        for stimulus in pending:
            found = next((meanings[k] for k in keys_of_stimulus(stimulus) if k in meanings), [])
            if len(found) == 1:
                matched[stimulus] = found[0]
        pending = [stimulus for stimulus in pending if stimulus not in matched]
    return matched


def _composed(text: str) -> str:
    """macOS stores 'é' in a file's name as two characters, and tables as one."""
    return unicodedata.normalize("NFC", text)


def _plain(name: str) -> str:
    name = _composed(name).casefold().replace("\\", "/").removeprefix("./")
    stem, dot, suffix = name.rpartition(".")
    return stem if dot + suffix in SUFFIXES else name


def _leaf(stimulus: str) -> str:
    return _plain(stimulus).rpartition("/")[2]


def _unpadded(name: str) -> str:
    """Spreadsheets turn 007 into 7, and R turns a column of that name into X007."""
    number = re.fullmatch(r"x?0*([0-9]+)", name)
    return number[1] if number else name


def _starts(stimulus: str) -> list[str]:
    leaf = _leaf(stimulus)
    return [_unpadded(leaf[: gap.start()]) for gap in re.finditer(r"[-_ .]", leaf)][::-1]


def _picture_files(folder: Path, notes: list[str]) -> list[Path]:
    if not folder.is_dir():
        raise MienError(f"{folder} is not a folder. Name the folder that holds the photos.")
    own: list[Path] = []
    made: list[Path] = []
    seen, outputs = set(), set()
    for place, folders, names in os.walk(folder, followlinks=True, onerror=_raise):
        here = Path(place)
        seen.add(here.resolve())
        folders[:] = [
            name
            for name in sorted(folders)
            if not name.startswith(".")
            and name not in _SIDE_FOLDERS
            and (here / name).resolve() not in seen
        ]
        if here != folder and (RECORD_NAME in names or here.parent in outputs):
            outputs.add(here)
        (made if here in outputs else own).extend(
            here / name
            for name in names
            if Path(name).suffix.lower() in SUFFIXES and not name.startswith(".")
        )
    # Outputs that mien wrote among the user's photos would bring every face in twice.
    files = own or made
    if own and made:
        places = dict.fromkeys(file.parent for file in made)
        notes.append(f"Pictures that mien made are passed over: those in {some_of(places)}.")
    if not files:
        raise MienError(
            f"{folder} holds no pictures. mien reads JPEG, PNG, WebP, TIFF, BMP, PGM and HEIC "
            "files, in this folder and the folders inside it."
        )
    return sorted(files, key=_natural_order)


def _raise(error: OSError) -> None:
    raise error


def _natural_order(file: Path) -> tuple[list[str], str]:
    runs = re.split(r"([0-9]+)", file.as_posix().casefold())
    return [run.zfill(20) if place % 2 else run for place, run in enumerate(runs)], str(file)


def _join_table(images: pd.DataFrame, path: Path, folder: Path, notes: list[str]) -> pd.DataFrame:
    table = read_table(path)
    id_column, file_column = find_column(table, _ID_COLUMNS), find_column(table, _FILE_COLUMNS)
    key = file_column or id_column
    if key is None:
        raise MienError(
            f"{path} needs a column named stimulus, with each picture's file name. "
            f"Its columns are: {some_of(table.columns, 12)}."
        )
    for column in filter(None, (id_column, file_column)):
        _check_names(table[column], path)

    stimuli = list(images["stimulus"])
    matched = _match_files(table[key], images) if file_column else match_names(table[key], stimuli)
    unlisted = [stimulus for stimulus in stimuli if stimulus not in matched]
    unused = table[key][~table[key].isin(matched.values())]
    if not matched or (file_column and unlisted and len(unused)):
        example = f" Row {unused.index[0]} has '{unused.iloc[0]}', which" if len(unused) else " It"
        raise MienError(
            f"{path} does not fit the pictures.{example} names no picture in {folder}, and no row "
            f"names {some_of(unlisted, 3)}. Put each picture's file name in the column '{key}'."
        )

    names = [matched.get(stimulus, "") for stimulus in stimuli]
    rows = table.set_index(key, drop=False).reindex(names).fillna("").reset_index(drop=True)
    if file_column and id_column:
        images["stimulus"] = rows[id_column].where(rows[id_column] != "", images["stimulus"])
    groups = rows.drop(columns=[column for column in (id_column, file_column) if column])
    if unlisted:
        notes.append(f"{path} has no row for {len(unlisted)} pictures: {some_of(unlisted)}.")
    if len(unused):
        notes.append(f"{len(unused)} rows of {path} have no picture: {some_of(unused)}.")
    return images.join(groups)


def _check_names(names: pd.Series, path: Path) -> None:
    if (names == "").any():
        raise MienError(f"{path}, row {(names == '').idxmax()}: fill in the empty {names.name}.")
    repeated = names[names.duplicated()]
    if len(repeated):
        raise MienError(
            f"{path}, row {repeated.index[0]}: the {names.name} '{repeated.iloc[0]}' is there "
            "twice. Give each picture one row, with an id of its own."
        )


def _match_files(names: pd.Series, images: pd.DataFrame) -> dict[str, str]:
    """A file may be given with any number of the folders above it, as long as that is unique."""
    ending_in = defaultdict(list)
    for stimulus, file in zip(images["stimulus"], images["file"], strict=True):
        parts = _plain(file.absolute().as_posix()).split("/")
        for start in range(len(parts)):
            ending_in["/".join(parts[start:])].append(stimulus)
    exact = {_plain(stimulus): [stimulus] for stimulus in images["stimulus"]}
    found = {name: exact.get(_plain(name)) or ending_in[_plain(name)] for name in names}
    return {stimuli[0]: name for name, stimuli in found.items() if len(stimuli) == 1}
