"""Read study.toml with messages that name the key, and write it with comments."""

import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, get_args

import tomlkit
from pydantic import BaseModel, ValidationError

from mien_io.errors import MienError, suggestion
from study_server.config import Config

CONFIG_NAME = "study.toml"
LARGEST_FILE = 1_000_000
HEADER = """\
# A mien study. Edit this file, then restart `mien serve`.
# Once the first rater has consented, edits that would change what answers mean are refused.

"""
QUESTIONS_EXAMPLE = """
# Optional questions at the end. Remove the # signs to use them.
# [[questions]]
# name = "age"
# text = "How old are you?"
# kind = "number"
#
# [[questions]]
# name = "gender"
# text = "What is your gender?"
# options = ["Woman", "Man", "Another gender"]
"""
PATTERN_HINTS = {"url": "must start with https://", "database": "must start with postgresql://"}


def read_config(path: Path) -> Config:
    if path.stat().st_size > LARGEST_FILE:
        raise MienError(f"{path} is over 1 MB, so it cannot be a study's settings.")
    try:
        settings = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except UnicodeDecodeError as error:  # TOML is UTF-8, and a guess could garble what raters read
        raise MienError(f"{path} is not in UTF-8. Save it again, with that encoding.") from error
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise MienError(
            f'{path}: {error}. Write each line as key = value, with text in straight "quotes", '
            "true and false in lower case, and a point in decimals."
        ) from error
    return check_config(settings, path)


def check_config(settings: Mapping[str, Any], origin: object) -> Config:
    try:
        return Config.model_validate(settings)
    except ValidationError as error:
        problems = sorted(error.errors(), key=lambda found: found["type"] != "extra_forbidden")
        raise MienError(f"{origin}: {_explain(problems[0])}") from error


def all_keys(model: type[BaseModel] = Config, prefix: str = "") -> list[str]:
    """Every dotted key that study.toml accepts."""
    keys = []
    for name, field in model.model_fields.items():
        keys.append(prefix + name)
        for inner in (field.annotation, *get_args(field.annotation)):
            if isinstance(inner, type) and issubclass(inner, BaseModel):
                keys += all_keys(inner, f"{prefix}{name}.")
    return keys


def _explain(problem: Mapping[str, Any]) -> str:
    key = ".".join(part for part in problem["loc"] if isinstance(part, str))
    if problem["type"] == "extra_forbidden":
        last = key.rpartition(".")[2].lower()
        elsewhere = [known for known in all_keys() if known.rpartition(".")[2] == last]
        hint = f" Did you mean '{elsewhere[0]}'?" if elsewhere else suggestion(key, all_keys())
        return f"unknown key '{key}'.{hint or ' Remove it.'}"
    message = problem["msg"].removeprefix("Value error, ").replace("Input should", "should")
    if problem["type"] == "string_pattern_mismatch":
        message = PATTERN_HINTS.get(
            key.replace(".", "_").rpartition("_")[2], "may hold only letters, digits and _"
        )
    return f"{key}{': ' if key else ''}{message}{'' if message[-1] in '.?' else '.'}"


def write_config(config: Config, path: Path) -> None:
    document = tomlkit.document()
    _add_fields(document, config)
    example = "" if config.questions else QUESTIONS_EXAMPLE
    path.write_text(HEADER + tomlkit.dumps(document) + example, encoding="utf-8")


def _add_fields(table: Any, section: BaseModel) -> None:
    for name, field in type(section).model_fields.items():
        value = getattr(section, name)
        item: Any
        if isinstance(value, BaseModel):
            item = tomlkit.table().add(tomlkit.comment(field.description or value.__doc__ or ""))
            _add_fields(item, value)
        elif name == "questions":
            if not value:
                continue
            item = [question.model_dump() for question in value]
        else:
            item = _toml_value(value)
            if field.description and "\n" in item.as_string():
                table.add(tomlkit.comment(field.description))
            elif field.description:
                item.comment(field.description)
        table[name] = item


def _toml_value(value: Any) -> Any:
    if isinstance(value, dict):
        inline = tomlkit.inline_table()
        inline.update(value)
        return inline
    if isinstance(value, str):
        return tomlkit.string(value, multiline="\n" in value)
    return tomlkit.item(value)
