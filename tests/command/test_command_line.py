import subprocess
import sys

import click
import pytest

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
    assert any(line.startswith("missing") and 'pip install ".[gan]"' in line for line in lines)
    assert any(line.startswith("ready") and "dlib" in line for line in lines)
