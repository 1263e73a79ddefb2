"""Any layout of ratings as one row a rating. The index stays the row's number in the file."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from analysis.importing import columns as col
from analysis.importing.sources import REASON, Source
from analysis.importing.wide import face_columns
from mien_io.errors import MienError, some_of
from mien_io.tables import find_column, name_key, numbers

_NOT_COUNTED = r"(?i).*(screening|practi[cs]e|training|warm.?up|attention|catch|check).*"
_RATER_COLUMN = re.compile(r"(r|p|s|rater|judge|participant|subject|worker|observer)\d+")
_SUMMARY_ROW = ("mean", "means", "average", "sd", "median")


@dataclass
class Long:
    ratings: pd.DataFrame
    rater_groups: pd.DataFrame | None = None
    used: list[str] = field(default_factory=list)
    repeats_are_declared: bool = False


def to_long(source: Source, layout: col.Layout, known_faces: Collection[str]) -> Long:
    table, path = source.table, source.path
    given = {"rater": layout.rater, "trait": layout.trait, "repeat": layout.repeat}
    roles = {
        role: col.named(table, name, path, f"--{role}") for role, name in given.items() if name
    }
    values = [col.named(table, name, path, "--rating") for name in layout.rating]
    if layout.stimulus and (values or find_column(table, [layout.stimulus])):
        roles["stimulus"] = col.named(table, layout.stimulus, path, "--stimulus")
    extras = _own_columns(source, [*roles.values(), *values])
    for role in ("stimulus", "rater", "trait", "repeat"):
        rest = table.drop(columns=[*roles.values(), *values, *extras.values()])
        is_pattern = role == "stimulus" and layout.stimulus
        if role not in roles and not is_pattern and (found := col.recognise(rest, role, path)):
            roles[role] = found
    free = [name for name in table if name not in (*roles.values(), *values, *extras.values())]
    if "stimulus" not in roles and not layout.stimulus:
        roles |= _unnamed_stimulus(table[free], layout)
    free = [name for name in free if name not in roles.values()]
    if "stimulus" in roles:
        varying = _beside_faces(source, layout, roles, values, free)
    else:
        varying = _beside_raters(source, layout, roles, free, known_faces)
    fixed = table[list(roles.values())].set_axis(list(roles), axis=1)
    fixed = fixed.assign(**_read_own_columns(source, extras))
    if "stimulus" not in roles and "rater" not in roles:
        fixed["rater"] = np.arange(len(table)).astype(str)
    said = ", ".join(f"{role} from '{name}'" for role, name in roles.items())
    source.notes.append(f"Read the {said}." if said else "Each row is one rater.")
    groups = _rater_groups(source, layout, fixed, [name for name in free if name not in varying])
    used = [*roles.values(), *extras.values(), *varying, *([] if groups is None else groups)]
    declared = (
        bool(layout.repeat) or name_key(roles.get("repeat", "")) in col.NAMES["repeat"][0].split()
    )
    return Long(_stack(source, fixed, varying, layout.trait_name), groups, used, declared)


def _unnamed_stimulus(table: pd.DataFrame, layout: col.Layout) -> dict[str, str]:
    pictures = [name for name in table.columns[:20] if col.holds_pictures(table[name])]
    if len(pictures) == 1:
        return {"stimulus": pictures[0]}
    rest = table.columns[1:]
    by_rater = len(rest) > 1 and all(_RATER_COLUMN.fullmatch(name_key(name)) for name in rest)
    spelt_out = by_rater and not re.fullmatch(r"[ps]\d+", name_key(rest[0]))
    return {"stimulus": table.columns[0]} if len(rest) and (layout.columns or spelt_out) else {}


def _beside_faces(
    source: Source, layout: col.Layout, roles: dict[str, str], values: list[str], free: list[str]
) -> dict[str, dict[str, str]]:
    """For each column of ratings, what it stands for, in a table whose rows name the face."""
    table, path = source.table, source.path
    if not values and not layout.columns and (found := col.recognise(table[free], "rating", path)):
        values = [found]
    if len(values) == 1 and not layout.columns:
        source.notes.append(f"Each row is one rating, in the column '{values[0]}'.")
        is_generic = name_key(values[0]) in " ".join(col.NAMES["rating"]).split()
        is_trait = not is_generic and "trait" not in roles and layout.trait_name == "rating"
        return {values[0]: {"trait": values[0]} if is_trait else {}}
    numeric = [name for name in free if col.holds_numbers(table[name])]
    serial = [name for name in numeric if _RATER_COLUMN.fullmatch(name_key(name))]
    kind = layout.columns or ("raters" if len(serial) > 1 and "rater" not in roles else None)
    keys = [roles[role] for role in ("stimulus", "trait") if role in roles]
    if not values:
        values = [name for name in numeric if not col.is_housekeeping(name)]
        if kind == "raters":
            values = serial or [name for name in values if not col.is_demographic(name)]
        elif table.duplicated(keys).any():
            values = [name for name in values if not _describes(table, name, roles)]
        elif not kind and values:
            raise MienError(
                f"{path} has one row for each face, so the columns {some_of(values, 3)} could be "
                "raters or traits. Say which with --columns raters or --columns traits."
            )
    if not values or (kind != "raters" and "trait" in roles and len(values) > 1):
        raise MienError(
            f"{path}: name the column that holds the ratings with --rating. "
            f"Its columns are: {some_of(table.columns, 20)}."
        )
    if kind == "raters":
        source.notes.append(f"Each row is a face, and each of {len(values)} columns is a rater.")
        return {name: {"rater": name} for name in values}
    source.notes.append(f"The ratings are in the columns {some_of(values, 8)}.")
    return {name: {} if "trait" in roles else {"trait": name} for name in values}


def _describes(table: pd.DataFrame, name: str, roles: dict[str, str]) -> bool:
    """A face's or a rater's age never changes from row to row, as a rated age does."""
    keys = [roles[role] for role in ("stimulus", "rater") if role in roles]
    return any(
        table[key].duplicated().any() and col.is_fixed_within(table, name, key) for key in keys
    )


def _beside_raters(
    source: Source,
    layout: col.Layout,
    roles: dict[str, str],
    free: list[str],
    known_faces: Collection[str],
) -> dict[str, dict[str, str]]:
    table = source.table
    last = table.iloc[-1]
    if summary := next((text for text in last.head(3) if text.casefold() in _SUMMARY_ROW), None):
        raise MienError(
            f"{source.path}, row {last.name}: '{summary}' is not a rater. Delete the summary rows."
        )
    taken = {
        *table.columns.difference(free),
        *(find_column(table, [g]) for g in layout.rater_groups),
    }
    meanings = face_columns(source, layout, taken, known_faces)
    source.notes.append(f"Each of {len(meanings)} columns is a face: {some_of(meanings, 3)}.")
    return {
        name: {"stimulus": face} | ({} if "trait" in roles else {"trait": trait})
        for name, (face, trait) in meanings.items()
    }


def _own_columns(source: Source, taken: list[str]) -> dict[str, str]:
    """The columns that say which rows count, as in a study's export."""
    table = source.table.drop(columns=taken)
    names = {"phase": ["phase", "task", "trial_part"], "included": ["included", "include"]}
    names |= {"excluded": ["excluded", "exclude"], "question": ["question"], "reason": [REASON]}
    found = {role: name for role, usual in names.items() if (name := find_column(table, usual))}
    asked = table[found["question"]].unique() if "question" in found else ()
    if not {text.casefold() for text in asked} <= {"own", "others", ""}:
        del found["question"]
    if "phase" in found and not _has_uncounted(table[found["phase"]]):
        del found["phase"]
    return found


def _has_uncounted(phases: pd.Series) -> bool:
    return any(re.fullmatch(_NOT_COUNTED, text) for text in phases.unique())


def _read_own_columns(source: Source, found: dict[str, str]) -> dict[str, pd.Series]:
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
        read["included"] = col.yes_or_no(table, found["included"], path)
    if "excluded" in found:
        marks = table[[found["excluded"]]].replace("", "no")
        read["included"] &= ~col.yes_or_no(marks, found["excluded"], path)
    if "reason" in found:
        read["reason"] = table[found["reason"]]
        read["included"] &= read["reason"] == ""
    return read


def _rater_groups(
    source: Source, layout: col.Layout, fixed: pd.DataFrame, free: list[str]
) -> pd.DataFrame | None:
    """Only columns that are demographic or asked for are kept: nothing else leaves the file."""
    table, path = source.table, source.path
    asked = [col.named(table, name, path, "--rater-groups") for name in layout.rater_groups]
    names = list(dict.fromkeys([*asked, *filter(col.is_demographic, free)]))
    if "rater" not in fixed:
        if asked:
            raise MienError(f"{path}: --rater-groups needs a rater column. Name it with --rater.")
        return None
    about = table[names].assign(**{"": fixed["rater"].to_numpy()})
    changing = [name for name in names if not col.is_fixed_within(about, name, "")]
    if unusable := [name for name in asked if name in changing]:
        raise MienError(f"{path}: '{unusable[0]}' changes within a rater, so it is no rater group.")
    kept = about.drop(columns=[*changing, ""])
    return kept.mask(kept == "").groupby(about[""].to_numpy()).first()


def _stack(
    source: Source, fixed: pd.DataFrame, varying: dict[str, dict[str, str]], trait: str
) -> pd.DataFrame:
    values = np.array([numbers(source.table, name, source.path).to_numpy() for name in varying])
    column, row = np.nonzero(~np.isnan(values))
    texts = fixed.columns.drop("included")
    ratings = fixed.astype(dict.fromkeys(texts, "category")).iloc[row]
    ratings = ratings.assign(rating=values[column, row])
    for role, names in pd.DataFrame(list(varying.values())).items():
        ratings[role] = pd.Categorical(names)[column]
    if len(varying) == 1 and (empty := values.size - len(row)):
        source.notes.append(f"Rows without a rating are left out: {empty:,}.")
    ratings["column"] = pd.Categorical.from_codes(column, list(varying))
    ratings["position"] = row
    return (
        ratings
        if "trait" in ratings
        else ratings.assign(trait=pd.Series(trait, ratings.index, "category"))
    )
