from pathlib import Path

import click

from mien import options
from mien.quoting import quote
from mien.terminal import say, warn


@click.command()
@click.argument("study", type=options.FOLDER)
@click.option(
    "--set",
    "state",
    type=click.Choice(["open", "paused", "closed"]),
    help="Paused or closed, nobody new can start.",
)
def command(study: Path, state: str | None) -> None:
    """Show a study's progress or, before launch, its size and cost.

    \b
    Examples:
      mien status ratings
      mien status ratings --set paused
    """
    from mien.study_summary import report_command, show_plan, show_progress
    from study_server.design import has_unserved_edits
    from study_server.estimate import launch_notes
    from study_server.folder import open_study
    from study_server.management import set_state
    from study_server.overview import overview

    with open_study(study) as opened:
        if state:
            set_state(opened, state)
        now = overview(opened)
        show_progress(opened)
        if has_unserved_edits(opened):
            warn("study.toml has been edited. That takes effect when `mien serve` next starts.")
        if not now.launched:
            show_plan(opened)
            for note in launch_notes(opened):
                warn(note)
    say(f"Next: {report_command(study) if now.launched else f'mien serve {quote(study)}'}")
