import os
from collections.abc import Callable, Iterable
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any

import click

from gan.presets import PRESETS, Settings
from mien import options
from mien.quoting import quote
from mien.terminal import finish, progress_bar, say, show_table
from mien_io.errors import MienError

TRANSFORM = "transform"


@click.command("train")
@click.argument("images", type=options.FOLDER)
@options.labels
@click.option("--out", type=options.NEW, required=True, help="The new model folder.")
@click.option("--traits", callback=options.comma_list, help="Such as a,b. Default: all.")
@click.option(
    "--preset",
    type=click.Choice([*PRESETS, TRANSFORM]),
    default="default",
    show_default=True,
    help="small needs no downloads, and transform no torch. The others repeat the GSC-GAN "
    "thesis, and want a GPU and tens of thousands of faces.",
)
@options.minutes
@options.steps
@options.batch_size
@click.option("--size", "side", type=click.IntRange(32, 1024), help="Pixels that training sees.")
@click.option("--width", type=click.IntRange(4, 256), help="Channels of the first layer.")
@click.option("--rate", type=click.FloatRange(0, 1, min_open=True), help="The learning rate.")
@click.option(
    "--label-weight",
    type=click.FloatRange(0, 1e4),
    help="Of the generator's attribute loss. The thesis takes 15 for CelebA, else 10.",
)
@click.option("--dry-run", is_flag=True, help="Show the settings and sizes, and train nothing.")
@click.option(
    "--judge",
    type=click.Choice(["resnet50", "edges", "none"]),
    help="The model that estimates how far edits move. edges needs no download.",
)
@click.option("--parts", type=click.Choice(["both", "shape", "colour"]), help="transform only.")
@click.option("--method", type=click.Choice(["regression", "prototypes"]), help="transform only.")
@click.option("--change-skin-tone", is_flag=True, help="transform only.")
@options.label_column
@options.faces
@options.device
@options.seed
@options.overwrite
def command(
    images: Path,
    labels: Path,
    out: Path,
    traits: list[str],
    preset: str,
    minutes: float | None,
    dry_run: bool,
    parts: str | None,
    method: str | None,
    change_skin_tone: bool,
    label_column: str,
    faces: Path | None,
    device: str,
    seed: int,
    overwrite: bool,
    **changed: Any,
) -> None:
    """Train an editor that makes faces look more or less like each trait.

    If training is stopped, the same command goes on from its last checkpoint.

    \b
    Example:
      mien train photos --labels report/labels.csv --out model --traits trustworthy,dominant
    """
    from mien import training
    from mien.labelled import join_labels, unheard

    changed = {name: value for name, value in changed.items() if value is not None}
    if minutes and "steps" in changed:
        raise MienError("Give --minutes or --steps, not both.")
    if preset != TRANSFORM and (parts or method or change_skin_tone):
        raise MienError("--parts, --method and --change-skin-tone go with --preset transform.")
    leads = os.environ.get("RANK", "0") == "0"  # under torchrun, one process speaks for all
    tell = say if leads else unheard
    data = join_labels(images, labels, traits, faces=faces, column=label_column, notify=tell)
    tell(f"Traits: {', '.join(data.values)}")
    job: Callable[..., Any]
    if preset == TRANSFORM:
        _refuse_unknown(changed, ["judge"], preset)
        chosen: dict[str, Any] = {
            "parts": parts or "both",
            "method": method or "regression",
            "keep_skin_tone": not change_skin_tone,
        }
        if dry_run:
            return _show(chosen)
        job = partial(training.train_transform, judge=changed.get("judge"), **chosen)
    else:
        _refuse_unknown(changed, asdict(PRESETS[preset]), preset)
        settings = replace(PRESETS[preset], **changed)
        if dry_run:
            return _describe(settings, minutes, data.values.shape[1])
        job = partial(training.train_gan, settings=settings, minutes=minutes, device=device)
    with progress_bar() as progress:
        check = job(data, out, seed=seed, overwrite=overwrite, progress=progress, notify=say)
    if not leads:
        return None
    if check is not None:
        say("A model's estimate of high minus low, on unseen faces, where 1 SD was asked:")
        show_table(check)
    return finish(out, f"mien pairs {quote(out)} {quote(images)} --out pairs")


def _refuse_unknown(changed: dict[str, Any], known: Iterable[str], preset: str) -> None:
    for name in changed.keys() - known:
        option = "size" if name == "side" else name.replace("_", "-")
        raise MienError(f"--{option} does not apply to the preset {preset}.")


def _describe(settings: Settings, minutes: float | None, traits: int) -> None:
    from gan.training import count_parameters

    _show(
        asdict(settings) | ({"steps": f"as many as fit in {minutes:g} minutes"} if minutes else {})
    )
    for network, count in count_parameters(settings, traits).items():
        say(f"{network}: {count / 1e6:.1f} million parameters")


def _show(settings: dict[str, Any]) -> None:
    for name, value in settings.items():
        say(f"{name}: {value}")
