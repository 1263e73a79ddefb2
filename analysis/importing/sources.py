"""Exports of Qualtrics, MTurk and jsPsych, brought to the form of an ordinary table."""

import json
import re
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from analysis.importing.columns import (
    PICTURE,
    Layout,
    holds_numbers,
    holds_pictures,
    is_demographic,
    is_housekeeping,
    is_usual_name,
)
from mien_io.errors import MienError, some_of
from mien_io.tables import find_column, read_table
from mien_io.text import read_text

REASON = "exclusion reason"
"""The column in which a source says why a row's rater does not count."""


@dataclass
class Source:
    table: pd.DataFrame
    path: Path
    notes: list[str] = field(default_factory=list)
    wording: dict[str, str] = field(default_factory=dict)
    """The question behind each column, where the export gives it."""


def open_source(path: Path, layout: Layout) -> Source:
    source = _participant_files(path) if path.is_dir() else Source(_read_file(path), path)
    table = source.table
    if table.empty:
        raise MienError(f"{path} has column names but no rows.")
    if {"WorkerId", "AssignmentId"} <= set(table) and any(c.startswith("Answer.") for c in table):
        _from_mturk(source, layout)
    elif {"trial_type", "trial_index"} <= set(table):
        _from_jspsych(source, layout)
    elif {"StartDate", "Finished"} <= set(table) or table.iloc[0, 0] == "ResponseID":
        _from_qualtrics(source)
    if source.table.empty:
        raise MienError(f"{path} holds no responses.")
    return source


def _read_file(path: Path) -> pd.DataFrame:
    if ".json" not in (suffix.lower() for suffix in path.suffixes):
        return read_table(path)
    try:
        trials = json.loads(read_text(path))
        trials = trials["trials"] if isinstance(trials, dict) else trials
        rows = [{key: _json_cell(value) for key, value in trial.items()} for trial in trials]
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        place = f", line {error.lineno}," if isinstance(error, json.JSONDecodeError) else ""
        raise MienError(
            f"{path}{place} is not a JSON list of trials. Export it again, as JSON or CSV."
        ) from error
    if len({key for row in rows for key in row}) > 1000:
        raise MienError(f"{path} has over 1,000 different fields, so it is not a list of trials.")
    return pd.DataFrame(rows, range(1, len(rows) + 1), dtype=object).fillna("").astype(str)


def _json_cell(value: object) -> str:
    if isinstance(value, dict) and len(value) == 1:
        (value,) = value.values()  # A survey trial with one question.
    return "" if value is None else str(value).strip()


def _participant_files(folder: Path) -> Source:
    kinds = (".csv", ".tsv", ".json")
    files = sorted(f for f in folder.glob("[!.]*") if f.suffix.lower() in kinds and f.is_file())
    tables = {file.name: _read_file(file) for file in files}
    trials = {name: table for name, table in tables.items() if "trial_type" in table}
    if not trials:
        raise MienError(
            f"{folder} is not a study, an export or a folder of jsPsych files. "
            "To report on a table of ratings, name the file itself."
        )
    table = pd.concat(trials).fillna("")
    if not _has_rater(table):
        table["rater"] = table.index.get_level_values(0)
    table.index = pd.Index([f"{row} of {name}" for name, row in table.index])
    return Source(table, folder, [f"Read {len(trials)} files, one for each participant."])


def _has_rater(table: pd.DataFrame) -> bool:
    return any(is_usual_name(name, "rater") for name in table.columns)


def _from_qualtrics(source: Source) -> None:
    table = source.table
    described = table.iloc[0]
    if is_legacy := described.iloc[0] == "ResponseID":
        table = table.rename(columns=described[table.columns.str.fullmatch(r"V\d+")].to_dict())
    is_id_row = table["StartDate"].str.contains("ImportId")
    if is_legacy or not re.search(r"\d", table["StartDate"].iloc[0]):
        source.wording = dict(zip(table.columns, described, strict=True))
        is_id_row.iloc[0] = True
    table = table[~is_id_row].assign(**{REASON: ""})
    table.loc[table["Finished"].str.casefold().isin(["0", "false"]), REASON] = "did not finish"
    if "Status" in table:
        trial_runs = table["Status"].str.casefold().str.fullmatch("1|2|8|.*(preview|test|spam)")
        table.loc[trial_runs, REASON] = "preview, test or spam response"
    about_the_run = table.columns.str.match(
        "Status$|Location|Recipient|External|Distribution|UserLanguage"
    )
    source.table = table.loc[:, ~about_the_run]
    source.notes.append(
        "Read as a Qualtrics export. Previews and unfinished responses do not count."
    )


def _from_jspsych(source: Source, layout: Layout) -> None:
    table, path = source.table, source.path
    stimulus = find_column(table, [layout.stimulus or "stimulus"])
    response = find_column(table, layout.rating[:1] or ["rating", "response", "button_pressed"])
    if not stimulus or not response:
        raise MienError(
            f"{path} is jsPsych data without stimulus and response fields. Name them with "
            f"--stimulus and --rating. It has: {some_of(table.columns, 20)}."
        )
    table = table[~table[response].isin(["", "null"]) & (table[stimulus] != "")]
    pictures = table[stimulus].str[:2000].str.extract(f"({PICTURE.pattern})", re.IGNORECASE)[0]
    if pictures.notna().any():  # The other trials are instructions and questionnaires.
        table = table.assign(**{stimulus: pictures.str.strip()})[pictures.notna()]
    kinds = table["trial_type"].unique()
    if len(kinds) > 1 and not layout.trait and not find_column(table, ["trait", "attribute"]):
        raise MienError(
            f"{path} has answers from several kinds of trial ({some_of(kinds)}). Name the field "
            "that tells the questions apart with --trait, as in --trait trial_type."
        )
    source.notes.append("Read as jsPsych data. Trials without a picture or an answer are left out.")
    if any("button" in kind or "likert" in kind for kind in kinds):
        source.notes.append(
            "jsPsych numbers buttons from 0. The ratings are kept as it saved them."
        )
    if not layout.rater and not _has_rater(table):
        table = table.assign(
            rater=(pd.to_numeric(source.table["trial_index"], errors="coerce") == 0)
            .cumsum()
            .astype(str)
        )
        source.notes.append("No field names the participant: each run from trial 0 is one rater.")
    source.table = table if layout.rating else table.rename(columns={response: "rating"})


def _from_mturk(source: Source, layout: Layout) -> None:
    batch = source.table
    own = {name: name.partition(".")[2] for name in batch if name.startswith(("Input.", "Answer."))}
    rejected = batch.reindex(columns=["AssignmentStatus"])["AssignmentStatus"] == "Rejected"
    table = batch[["WorkerId", *own]].assign(
        **{REASON: np.where(rejected, "rejected on MTurk", "")}
    )
    about_rater = {n: own[n] for n in own if n.startswith("Answer.") and is_demographic(own[n])}
    source.notes.append("Read as an MTurk batch file. Rejected assignments do not count.")
    if layout.rating or layout.stimulus:
        source.table = table
        return
    inputs = [name for name in own if name.startswith("Input.")]
    shown = [name for name in inputs if holds_pictures(table[name])] or [
        name for name in inputs if is_usual_name(own[name].rstrip("0123456789"), "stimulus")
    ]
    answers = [
        name
        for name in own
        if name not in (*inputs, *about_rater)
        and holds_numbers(table[name])
        and not is_housekeeping(own[name])
    ]
    trait = find_column(table, ["Input.trait", "Input.attribute"])
    kept = table.drop(columns=[*shown, *answers]).rename(columns=about_rater)
    parts = []
    for answer in answers:
        # In a HIT with several pictures, Answer.rating2 belongs to Input.image2.
        matching = [name for name in shown if len(shown) == 1 or _number(name) == _number(answer)]
        if len(matching) == 1:
            name = re.sub(r"[\W_]*\d+$", "", own[answer]) if len(shown) > 1 else own[answer]
            if trait or is_usual_name(name, "rating"):
                name = table[trait] if trait else layout.trait_name
            parts.append(kept.assign(stimulus=table[matching[0]], trait=name, rating=table[answer]))
    if not parts:
        raise MienError(
            f"{source.path}: no Answer column of numbers could be matched to an Input column of "
            f"pictures. Name them with --stimulus and --rating. It has: {some_of(own, 20)}."
        )
    source.table = pd.concat(parts).drop(columns=[trait] if trait and not layout.trait else [])
    source.notes.append(f"Faces are from {some_of(shown, 3)}, ratings from {some_of(answers, 3)}.")


def _number(name: str) -> list[int]:
    return [int(digits) for digits in re.findall(r"\d+", name)[-1:]]
