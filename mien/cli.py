"""The `mien` command: finds its subcommands, and turns errors into one message."""

import importlib
import os
import pkgutil
from typing import Any

import click

from mien import commands
from mien_io.errors import MienError, missing_extra, suggestion
from mien_io.version import VERSION


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        modules = pkgutil.iter_modules(commands.__path__)
        return sorted(module.name.replace("_", "-") for module in modules)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            ctx.fail(
                f"No such command '{cmd_name}'.{suggestion(cmd_name, self.list_commands(ctx))}"
            )
        module = importlib.import_module(f"{commands.__name__}.{cmd_name.replace('-', '_')}")
        return module.command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except MienError as error:
            raise click.ClickException(str(error)) from error
        except ModuleNotFoundError as error:
            if explained := missing_extra(error):
                raise click.ClickException(str(explained)) from error
            raise
        except BrokenPipeError:
            raise  # click ends quietly on a closed pipe
        except OSError as error:
            place = f"{error.filename}: " if error.filename else ""
            raise click.ClickException(f"{place}{error.strerror or error}") from error


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(VERSION, prog_name="mien")
def main() -> None:
    """Collect first impressions of faces, and make low/high stimulus pairs from them.

    \b
    New here? Run `mien demo`. The usual order is
      init > serve > report > train > pairs > init --pairs > serve > report
    """
    # By default torch's threads spin while they wait for each other. Where one has to share a
    # core with another program, that makes work of many small steps several times slower.
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
