"""What every command shows: messages, tables and progress bars. Users' text is never markup."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import click

from mien_io.progress import Progress

if TYPE_CHECKING:
    import pandas as pd


def say(message: str = "") -> None:
    click.echo(message)


def warn(message: str) -> None:
    click.echo(f"{click.style('Note:', fg='yellow', bold=True)} {message}", err=True)


def finish(output: Path | str, next_step: str | None = None) -> None:
    """End a command by naming what it wrote and what usually follows."""
    say(f"Wrote {output}")
    if next_step:
        say(f"Next: {next_step}")


def show_table(table: "pd.DataFrame", decimals: int = 2) -> None:
    say(table.to_string(index=False, na_rep="-", float_format=f"{{:.{decimals}f}}".format))


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """Yield a progress callback that draws one bar for each stage, on a terminal only."""
    from rich import progress as rich
    from rich.console import Console

    console = Console(stderr=True)
    columns = (
        rich.TextColumn("{task.description}", markup=False),
        rich.BarColumn(),
        rich.TaskProgressColumn(),
        rich.TimeRemainingColumn(elapsed_when_finished=True),
    )
    stages: dict[str, rich.TaskID] = {}
    with rich.Progress(*columns, console=console, disable=not console.is_terminal) as bars:

        def advance(stage: str, done: float, total: float) -> None:
            if stage not in stages:
                stages[stage] = bars.add_task(stage)
            bars.update(stages[stage], completed=done, total=total)

        yield advance
