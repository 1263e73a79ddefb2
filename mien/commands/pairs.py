"""`mien pairs`: low and high edits of each face, with a quality report."""

import re
from pathlib import Path
from typing import TYPE_CHECKING

import click

from mien import options
from mien.quoting import quote
from mien.terminal import finish, progress_bar, say, show_table, warn
from mien_io.errors import MienError, some_of

if TYPE_CHECKING:
    from stimuli.pairs.plan import PairModel
    from stimuli.pairs.result import PairSet

MOST_FILES_NAMED = 20


def _strengths(ctx: click.Context, param: click.Parameter, values: tuple[str, ...]) -> list[float]:
    for value in values:
        if parts := re.fullmatch(r"\s*(\d+),(\d+)\s*", value):
            one, two = "{}.{}".format(*parts.groups()), "{}.0,{}.0".format(*parts.groups())
            raise click.BadParameter(f"write {one} for one strength, or {two} for two.")
    return [click.FLOAT(part, param, ctx) for part in ",".join(values).split(",")]


@click.command("pairs")
@click.argument("model", type=options.FOLDER)
@click.argument("images", type=options.FOLDER)
@click.option("--out", type=options.NEW, required=True, help="New folder for the pair set.")
@click.option("--traits", callback=options.comma_list, help="Default: all that are not held.")
@click.option(
    "--strength",
    "strengths",
    metavar="SD",
    multiple=True,
    default=["0.5"],
    show_default=True,
    callback=_strengths,
    help="SDs that low and high are each asked to lie from the source. Several: 0.5,1.0",
)
@click.option(
    "--percentiles",
    is_flag=True,
    help="Instead, aim at the labels' 2.5th and 97.5th percentiles, as the GSC-GAN thesis does.",
)
@click.option("--hold", callback=options.comma_list, help="Traits to keep as they are.")
@click.option("--steps", type=int, default=0, help="Also make continua of so many pictures.")
@click.option("--nearest", type=click.IntRange(1), help="Edit only so many faces nearest the mean.")
@click.option("--balance", callback=options.comma_list, help="Group columns to balance them by.")
@click.option("--labels", type=options.FILE, help="Labels to choose them by. Default: the judge's.")
@options.faces
@click.option(
    "--check-identity/--no-check-identity",
    default=None,
    help="Default: check where dlib's embedder is installed. Asking for the check fetches it.",
)
@click.option(
    "--validate",
    "study",
    metavar="STUDY",
    type=options.NEW,
    help="Then make this validation study from the pairs, and serve it.",
)
@click.option(
    "--flagged",
    type=click.Choice(["keep", "drop"]),
    default="keep",
    show_default=True,
    help="Whether that study shows the flagged pairs too.",
)
@click.option("--port", type=click.IntRange(1, 65_535), help="Port for that study.")
@options.overwrite
def command(
    model: Path,
    images: Path,
    out: Path,
    traits: list[str],
    strengths: list[float],
    percentiles: bool,
    hold: list[str],
    steps: int,
    nearest: int | None,
    balance: list[str],
    labels: Path | None,
    faces: Path | None,
    check_identity: bool | None,
    study: Path | None,
    flagged: str,
    port: int | None,
    overwrite: bool,
) -> None:
    """Make low and high versions of each face, and report on their quality.

    \b
    Examples:
      mien pairs model photos --out pairs
      mien pairs model photos --out pairs --traits trustworthy --hold attractive
      mien pairs model photos --out pairs --nearest 50 --balance gender --validate study
    """
    from mien.pairing import load_pair_model
    from mien_io.label_scales import read_scales
    from mien_io.labels import read_labels
    from mien_io.outputs import check_folder_is_free
    from stimuli.collection import faces_table_in, find_images
    from stimuli.model_files import EMBEDDER, model_path
    from stimuli.pairs.choosing import choose_faces
    from stimuli.pairs.percentiles import plan_percentiles
    from stimuli.pairs.plan import plan_pairs, traits_used
    from stimuli.pairs.sets import KIND, make_pairs

    if (balance or (labels and not percentiles)) and not nearest:
        raise click.UsageError("--balance and --labels choose faces: add --nearest N as well.")
    has_strength = click.get_current_context().get_parameter_source("strengths")
    if percentiles and (steps or has_strength != click.core.ParameterSource.DEFAULT):
        raise click.UsageError("--percentiles sets low and high: leave out --strength and --steps.")
    _check_folders(out, study, [model, images])
    check_folder_is_free(out, KIND, overwrite)
    if study:
        _check_port(port)
    table = find_images(images, faces)
    for note in table.attrs["notes"]:
        warn(note)
    loaded = load_pair_model(model)
    plans = plan_pairs(loaded.editor, traits, strengths, hold, steps)
    if check_identity:
        import stimuli.dlib_models  # noqa: F401  (a missing dlib is named before any work)

        model_path(EMBEDDER)
    skipped: dict[str, str] = {}
    with progress_bar() as progress:
        if nearest or percentiles:
            used = traits_used(plans)
            by = read_labels(labels, used).values if labels else loaded.judge
            if by is None:
                raise MienError("This model has no judge to rate the faces. Add --labels TABLE.")
            if nearest:
                table, skipped = choose_faces(table, nearest, by, used, balance, progress)
            if percentiles:
                plans = plan_percentiles(plans, read_scales(model), table, by, progress)
        made = make_pairs(
            loaded,
            table,
            out,
            plans,
            check_identity=check_identity is not False,
            overwrite=overwrite,
            skipped=skipped,
            inputs={
                "model": model,
                "images": images,
                "labels": labels,
                "faces": faces or faces_table_in(images),
            },
            settings={"nearest": nearest, "balance": balance},
            progress=progress,
        )
    _show(made, loaded, mention_identity=check_identity is None)
    if study is None:
        drop = " --flagged drop" if made.pairs["flagged"].any() else ""
        check = f"mien init validation --pairs {quote(out / 'pairs.csv')}{drop}"
        finish(out, f"look through {out / 'report.html'}, then ask people: {check}")
    else:
        finish(f"{out}, with its quality report in {out / 'report.html'}")
        _validate(study, out / "pairs.csv", flagged, port)


def _check_folders(out: Path, study: Path | None, inputs: list[Path]) -> None:
    for folder in inputs:
        if folder.resolve().is_relative_to(out.resolve()):
            raise MienError(f"{out} holds the input {folder}. Choose another --out.")
    if study is None:
        return
    if study.exists() and (study.is_file() or any(study.iterdir())):
        raise MienError(f"{study} already exists. Choose a new name for the validation study.")
    if study.resolve().is_relative_to(out.resolve()) or out.resolve().is_relative_to(
        study.resolve()
    ):
        raise MienError(f"Keep the study {study} and the pairs {out} in separate folders.")


def _show(made: "PairSet", model: "PairModel", mention_identity: bool) -> None:
    for reason in list(made.skipped.values())[:MOST_FILES_NAMED]:
        warn(f"Passed over: {reason}")
    if len(made.skipped) > MOST_FILES_NAMED:
        warn(f"{len(made.skipped)} files were passed over in all. skipped.csv names them.")
    for note in model.card.notes if model.card else []:
        warn(note)
    if model.is_simulated:
        warn("This model learnt from simulated ratings. Do not use its pairs in research.")
    if made.identity is None and mention_identity:
        warn("Identity was not checked: dlib's embedder is missing. --check-identity fetches it.")
    reasons = made.pairs.loc[made.pairs["flagged"], "flag_reason"].value_counts()
    if not reasons.empty:
        warn(f"Flagged pairs: {some_of([f'{why} ({count})' for why, count in reasons.items()])}.")
    show_table(made.summary().dropna(axis=1, how="all"))
    say(
        "Shifts are high minus low, in SDs of the ratings. "
        + (
            "The estimate is a model's, not people's."
            if model.judge
            else "This model has no judge to estimate what was delivered."
        )
    )


def _check_port(port: int | None) -> None:
    """Now, while the same command with another port will still work."""
    from study_server.config import Server
    from study_server.serving import check_port

    check_port(Server(port=port) if port else Server())


def _validate(study: Path, pairs: Path, flagged: str, port: int | None) -> None:
    from mien.serving import serve_study
    from study_server.create import create_validation_study

    with progress_bar() as progress:
        notes = create_validation_study(study, pairs, flagged=flagged, progress=progress)
    for note in notes:
        warn(note)
    finish(study)
    serve_study(study, port=port)
