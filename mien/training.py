"""Train an editor of any kind: the judge first, then the editor, then a check of its edits."""

import importlib.util
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import asdict
from pathlib import Path
from typing import Any

import pandas as pd

from gan.presets import Settings
from mien.labelled import LabelledImages, Notify, unheard
from mien.models import JUDGE_FOLDER, load_editor, load_judge
from mien_io.label_scales import write_scales
from mien_io.model_card import write_card
from mien_io.outputs import check_folder_is_free
from mien_io.progress import Progress, silent, tracked
from mien_io.runs import run_folder, running
from mien_io.tables import write_table
from stimuli.edit_check import check_edits, weak_edits
from stimuli.landmarks import load_face
from stimuli.rated import RatedFaces

KIND = "model"
CHECK_NAME = "check.csv"
MOST_HELD_OUT = 12
LEAST_RELIABILITY = 0.5
LEAST_R2 = 0.2
FEW_FACES = 400


def train_gan(
    data: LabelledImages,
    out: Path,
    settings: Settings,
    *,
    minutes: float | None = None,
    seed: int = 0,
    device: str = "auto",
    overwrite: bool = False,
    progress: Progress = silent,
    notify: Notify = unheard,
) -> pd.DataFrame | None:
    """Train for `minutes`, or else for the settings' steps, going on from an unfinished run.

    Returns the check of the edits, if there is a judge.
    """
    from gan import training
    from gan.job import Job
    from gan.runner.hardware import choose_hardware
    from gan.runner.loop import Budget

    hardware = choose_hardware(device)
    budget = Budget.of(minutes, settings.steps)

    def fit(rated: RatedFaces, scales: pd.DataFrame, run: Path) -> dict[str, Any]:
        hardware.wait_for_others()
        job = Job(rated, run, seed, hardware, progress)
        notify(
            f"{'Going on with the unfinished run' if job.resumes else 'Training'} on {hardware}."
        )
        notify(f"Samples and loss curves appear in {run}.")
        return training.train_gan(settings, job, budget, scales)

    if not hardware.leads:
        progress, notify = silent, unheard
        rated = data.find_faces(progress, notify)
        fit(_split(rated, seed)[0], data.scales(rated), run_folder(Path(out)))
        return None
    recorded = asdict(settings) | {"minutes": minutes}
    return _train(data, out, fit, recorded, seed, device, overwrite, progress, notify)


def train_transform(
    data: LabelledImages,
    out: Path,
    *,
    judge: str | None = None,
    seed: int = 0,
    overwrite: bool = False,
    progress: Progress = silent,
    notify: Notify = unheard,
    **options: Any,
) -> pd.DataFrame | None:
    """Fit the landmark transform. `options` are those of `stimuli.transform.train_transform`."""
    from stimuli import transform

    def fit(rated: RatedFaces, scales: pd.DataFrame, run: Path) -> dict[str, Any]:
        return transform.train_transform(
            rated.faces(), rated.values, run, progress=progress, **options
        )

    judge = judge or ("resnet50" if importlib.util.find_spec("timm") else "none")
    recorded = {**options, "judge": judge}
    return _train(data, out, fit, recorded, seed, "auto", overwrite, progress, notify)


def _train(
    data: LabelledImages,
    out: Path,
    fit: Callable[[RatedFaces, pd.DataFrame, Path], dict[str, Any]],
    settings: dict[str, Any],
    seed: int,
    device: str,
    overwrite: bool,
    progress: Progress,
    notify: Notify,
) -> pd.DataFrame | None:
    out = Path(out)
    check_folder_is_free(out, KIND, overwrite)
    rated = data.find_faces(progress, notify)
    training, held_out = _split(rated, seed)
    with model_run(data, out, KIND, settings, seed, overwrite) as run:
        if settings["judge"] != "none" and not (run / JUDGE_FOLDER).is_dir():
            _fit_judge(data, training, run / JUDGE_FOLDER, settings["judge"], device, progress)
        judge = load_judge(run)
        notes = _label_warnings(
            len(rated), data.reliabilities(), judge.held_out_r2 if judge else {}
        )
        if settings["judge"] in settings.get("guides", ()):
            notes.append(
                "The judge reads the same features that guided training, so its estimates "
                "flatter the edits. Train with --judge resnet50 for an independent one."
            )
        for note in notes:
            notify(note)
        scales = data.scales(rated)
        write_scales(run, scales)
        architecture, check = fit(training, scales, run), None
        write_card(run, data.card(rated, architecture, notes))
        if judge:
            faces = map(load_face, tracked(held_out.files, "Checking edits", progress))
            check = check_edits(load_editor(run), judge, faces)
            write_table(check.round(3), run / CHECK_NAME)
            for note in weak_edits(check):
                notes.append(note)
                notify(note)
            write_card(run, data.card(rated, architecture, notes))
    return check


def model_run(
    data: LabelledImages, out: Path, kind: str, settings: dict[str, Any], seed: int, overwrite: bool
) -> AbstractContextManager[Path]:
    """`running`, with the labels among the settings and inputs that a resumed run must share."""
    labels = {"traits": list(data.values), "label_column": data.column}
    if data.labeller:
        labels["labelled_by"] = data.labeller["inputs"]["predictor"]["sha256"]
    return running(
        out,
        kind,
        settings=settings | labels,
        seed=seed,
        inputs=data.inputs,
        simulated=data.source == "simulated",
        overwrite=overwrite,
    )


def _split(rated: RatedFaces, seed: int) -> tuple[RatedFaces, RatedFaces]:
    return rated.split(min(MOST_HELD_OUT, len(rated) // 10), seed)


def _fit_judge(
    data: LabelledImages,
    rated: RatedFaces,
    folder: Path,
    name: str,
    device: str,
    progress: Progress,
) -> None:
    from gan.predictors.features import JUDGES, fit_feature_predictor
    from gan.runner.hardware import choose_hardware

    hardware = choose_hardware(device)
    judge, _ = fit_feature_predictor(rated, JUDGES[name], hardware, progress, "Fitting the judge")
    folder.mkdir()
    write_card(folder, data.card(rated, judge.save(folder)))


def _label_warnings(
    faces: int, reliabilities: dict[str, float], predictability: dict[str, float]
) -> list[str]:
    notes = [
        f"Raters agree little on {trait} (ICC(1,k) = {icc:.2f}), so its edits may be weak or go "
        "the wrong way. More ratings for each face would help."
        for trait, icc in reliabilities.items()
        if icc < LEAST_RELIABILITY
    ]
    notes += [
        f"{trait} can hardly be predicted from these faces (held-out R² = {r2:.2f}), so its edits "
        "may be weak or go the wrong way. More faces or more ratings would help."
        for trait, r2 in predictability.items()
        if r2 < LEAST_R2
    ]
    if faces < FEW_FACES:
        measured = f" {CHECK_NAME} has the judge's estimate of what they deliver."
        notes.append(
            f"Only {faces} rated faces: edits are weaker and less clean than from a large set "
            "(docs/models.md compares 150 faces with 800)." + (measured if predictability else "")
        )
    return notes
