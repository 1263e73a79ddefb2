"""Tie the rated faces to their pictures and groups."""

from collections import Counter
from dataclasses import replace
from pathlib import Path

import pandas as pd

from analysis.data import ReportData
from analysis.importing.columns import recognise
from analysis.importing.tidying import renamed
from mien_io.errors import MienError, some_of
from mien_io.tables import find_column, read_table


def read_faces(path: Path) -> pd.DataFrame:
    """A table of stimuli and their groups, for use without the pictures."""
    table = read_table(path)
    key = recognise(table, "stimulus", path) or find_column(table, ["id", "name"])
    if key is None:
        raise MienError(
            f"{path} needs a column named stimulus. Its columns are: {some_of(table.columns, 12)}."
        )
    if (twice := table[key].duplicated()).any():
        row = twice.idxmax()
        raise MienError(f"{path}, row {row}: '{table[key][row]}' is there twice. Keep one row.")
    return table.rename(columns={key: "stimulus"}).drop(columns="file", errors="ignore")


def match_faces(data: ReportData, known_ids: list[str]) -> ReportData:
    """Respell the rated faces' ids as the pictures' ids (X001 as 001), wherever that is certain."""
    return _respelt(data, _matches(data, known_ids))


def with_faces(data: ReportData, faces: pd.DataFrame, owner: object) -> ReportData:
    """Add a table of stimulus, and file or groups. The ratings take over its ids."""
    if data.ratings is None:
        return data
    matches = _matches(data, list(faces["stimulus"]))
    if not matches:
        raise MienError(
            f"No rated face ({some_of(data.ratings['stimulus'].unique(), 3)}) is among those of "
            f"{owner} ({some_of(faces['stimulus'], 3)}). The ids must be the pictures' file names."
        )
    notes = list(data.notes)
    unmatched = sorted(set(data.ratings["stimulus"].unique()) - set(matches.values()))
    if unmatched:
        notes.append(
            f"{len(unmatched):,} rated faces have no picture or group: {some_of(unmatched)}."
        )
    return replace(_respelt(data, matches), faces=faces, notes=notes)


def _matches(data: ReportData, known_ids: list[str]) -> dict[str, str]:
    from stimuli.collection import match_names

    return {} if data.ratings is None else match_names(data.ratings["stimulus"].unique(), known_ids)


def _respelt(data: ReportData, matches: dict[str, str]) -> ReportData:
    if data.ratings is None:
        return data
    pictures = Counter(matches.values())
    names = {name: known for known, name in matches.items() if pictures[name] == 1}
    return replace(
        data, ratings=data.ratings.assign(stimulus=renamed(data.ratings["stimulus"], names))
    )
