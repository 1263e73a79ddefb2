import os
import pkgutil
import subprocess
import sys
from pathlib import Path

import click
import pytest
from click.testing import CliRunner

from mien import commands, terminal
from mien.cli import main


def leaves(group=main, path=()):
    context = click.Context(group)
    for name in group.list_commands(context):
        command = group.get_command(context, name)
        if isinstance(command, click.Group):
            yield from leaves(command, (*path, name))
        else:
            yield (*path, name), command


@pytest.mark.parametrize("words", [words for words, _ in leaves()], ids=" ".join)
def test_help_has_an_example(mien, words):
    _, _, examples = mien(*words, "--help").partition("Example")
    assert f"mien {' '.join(words)}" in examples


def test_help_imports_nothing_heavy():
    program = "import sys; from mien.cli import main; main(['-h'], standalone_mode=False); print(*sys.modules)"  # noqa: E501
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert "mien.commands.train" in loaded
    assert not {"numpy", "pandas", "torch", "flask", "sqlalchemy", "PIL", "rich"} & set(loaded)


def test_doctor_gives_the_install_command_of_a_missing_extra(mien, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    lines = mien("doctor").splitlines()
    wanted = f'pip install -e "{Path(__file__).parents[2]}[gan]"'
    assert any(line.startswith("missing") and line.endswith(wanted) for line in lines)
    assert any(line.startswith("ready") and "dlib" in line for line in lines)


def test_every_command_stands_in_a_section_of_the_help(mien):
    listed = {line.split()[0] for line in mien("--help").splitlines() if line.strip()}
    modules = {module.name.replace("_", "-") for module in pkgutil.iter_modules(commands.__path__)}
    assert modules <= listed


def test_ctrl_c_that_a_library_disguises_still_stops_quietly(monkeypatch):
    def half_loaded():
        try:
            raise KeyboardInterrupt
        except KeyboardInterrupt:
            raise ImportError("initialization failed") from None

    monkeypatch.setattr("mien.doctor.examine", half_loaded)
    result = CliRunner().invoke(main, ["doctor"], catch_exceptions=False)
    assert (result.exit_code, result.output.strip()) == (130, "Stopped.")


def test_users_text_cannot_steer_the_terminal(capsys):
    terminal.say("naïve\x1b]0;title\x07\r")
    assert capsys.readouterr().out == "naïve\\x1b]0;title\\x07\\r\n"


def test_a_log_gets_lines_of_progress(capsys, monkeypatch):
    with terminal.progress_bar() as progress:
        progress("Training", 1, 4)
        monkeypatch.setattr(terminal, "SECONDS_BETWEEN_LINES", 0)
        progress("Training", 2, 4)
    assert capsys.readouterr().err == "Training: 50%\n"


def test_a_name_outside_the_logs_code_page_does_not_end_the_command(tmp_path):
    from mien.demo.faces import write_faces

    write_faces(tmp_path / "photos", count=2, size=64)
    command = [sys.executable, "-m", "mien", "average", "photos", "--out", "顔.png"]
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    assert rb"Wrote \u9854.png" in subprocess.check_output(command, cwd=tmp_path, env=environment)


def test_the_benchmark_times_every_command_with_options_that_exist():
    from benchmarks.everything.commands import command_lines
    from benchmarks.everything.inputs import SIZES

    lines = command_lines(SIZES["small"]).values()
    for words, command in leaves():
        own = [line.split() for line in lines if tuple(line.split()[: len(words)]) == words]
        assert own or words == ("serve",)  # the pages' steps start that one
        known = {name for option in command.params for name in option.opts + option.secondary_opts}
        assert {word for line in own for word in line if word.startswith("--")} <= known
