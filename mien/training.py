"""Train an editor of any kind: the judge first, then the editor, then a check of its edits."""

import importlib.util
from collections.abc import Callable, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import pandas as pd

from gan.presets import Settings
from mien.label_warnings import label_warnings
from mien.labelled import LabelledImages, Notify, unheard
from mien.models import JUDGE_FOLDER, load_editor, load_judge
from mien_io.label_scales import write_scales
from mien_io.model_card import write_card
from mien_io.outputs import check_folder_is_free
from mien_io.progress import Progress, silent, tracked
from mien_io.runs import run_folder
from mien_io.tables import write_table
from stimuli.edit_check import check_edits, weak_edits
from stimuli.landmarks import load_face
from stimuli.rated import RatedFaces

KIND = "model"
CHECK_NAME = "check.csv"
MOST_HELD_OUT = 12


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
        job = Job(rated, run, seed, hardware, progress, notify)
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
    device: str = "auto",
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
    return _train(data, out, fit, recorded, seed, device, overwrite, progress, notify)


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
    _download(settings.get("guides", ()), settings["judge"], progress)
    rated = data.find_faces(progress, notify)
    training, held_out = _split(rated, seed)
    with data.run(out, KIND, settings, seed, overwrite) as run:
        if settings["judge"] != "none" and not (run / JUDGE_FOLDER).is_dir():
            _fit_judge(data, training, run / JUDGE_FOLDER, settings["judge"], device, progress)
        judge = load_judge(run, device)
        r2 = judge.held_out_r2 if judge else {}
        notes = label_warnings(len(rated), data.reliabilities(), r2, data.origin == "simulated")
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
            check = check_edits(load_editor(run, device), judge, faces)
            write_table(check.round(3), run / CHECK_NAME)
            for note in weak_edits(check, can_train_longer=architecture["kind"] != "transform"):
                notes.append(note)
                notify(note)
            write_card(run, data.card(rated, architecture, notes))
    return check


def _download(guides: Sequence[str], judge: str, progress: Progress) -> None:
    if not guides and judge == "none":
        return  # the transform then needs no torch
    from gan.backbones import EDGES, download_backbones
    from gan.fields.discriminator import BACKBONES
    from gan.predictors.features import JUDGES

    names = [BACKBONES[guide].name for guide in guides]
    instead = "--preset small" if set(names) - {EDGES} else "--judge edges"
    download_backbones(names + (JUDGES[judge].names if judge in JUDGES else []), progress, instead)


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
