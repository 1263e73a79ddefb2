import click

from mien.terminal import say


@click.command("doctor")
def command() -> None:
    """Say what is installed and usable, and how to get the rest.

    \b
    Example:
      mien doctor
    """
    from mien.doctor import examine

    for finding in examine():
        mark = (
            click.style("ready  ", "green") if finding.ready else click.style("missing", "yellow")
        )
        say(f"{mark}  {finding.subject:<20} {finding.detail}")
    say("Next: mien demo")
