"""The columns that say which rows count: phase, question and inclusion."""

import re

import pandas as pd

from analysis.importing.sources import REASON, Source
from mien_io.errors import some_of
from mien_io.tables import find_column, yes_or_no

_NOT_COUNTED = r"(?i).*(screening|practi[cs]e|training|warm.?up|attention|catch|check).*"


def counting_columns(source: Source, taken: list[str]) -> dict[str, str]:
    """For each role that the table has, its column. One column may give both trait and phase."""
    table = source.table
    names = {"phase": ["phase", "task", "trial_part"], "included": ["included", "include"]}
    names |= {"excluded": ["excluded", "exclude"], "question": ["question"], "reason": [REASON]}
    found = {role: name for role, usual in names.items() if (name := find_column(table, usual))}
    found = {role: name for role, name in found.items() if name not in taken or role == "phase"}
    asked = table[found["question"]].unique() if "question" in found else ()
    if not {text.casefold() for text in asked} <= {"own", "others", ""}:
        del found["question"]
    if "phase" in found and not _has_uncounted(table[found["phase"]]):
        del found["phase"]
    return found


def _has_uncounted(phases: pd.Series) -> bool:
    return any(re.fullmatch(_NOT_COUNTED, text) for text in phases.unique())


def read_counting_columns(source: Source, found: dict[str, str]) -> dict[str, pd.Series]:
    table, path = source.table, source.path
    read = {"included": pd.Series(True, table.index)}
    if "question" in found:
        read["question"] = table[found["question"]].str.casefold().replace("", "own")
    if "phase" in found:
        phases = {text: text.casefold() for text in table[found["phase"]].unique()}
        phases = {k: v if re.fullmatch(_NOT_COUNTED, v) else "rating" for k, v in phases.items()}
        read["phase"] = table[found["phase"]].map(phases)
        apart = sorted(set(phases.values()) - {"rating"})
        source.notes.append(f"Rows whose {found['phase']} is {some_of(apart)} do not count.")
    if "included" in found:
        read["included"] = yes_or_no(table, found["included"], path)
    if "excluded" in found:
        marks = table[[found["excluded"]]].replace("", "no")
        read["included"] &= ~yes_or_no(marks, found["excluded"], path)
    if "reason" in found:
        read["reason"] = table[found["reason"]]
        read["included"] &= read["reason"] == ""
    return read
