"""Open a study's folder, and set up a new one's secret and database."""

import secrets
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

import sqlalchemy as sa
from sqlalchemy.exc import DBAPIError

from mien_io.errors import MienError
from mien_io.records import read_record
from study_server import design, erasure, formats
from study_server.config_file import CONFIG_NAME, read_config
from study_server.database import Database
from study_server.manifest import read_manifest
from study_server.schema import studies
from study_server.study import BACKUPS_NAME, DATABASE_NAME, SECRET_NAME, Study


def open_study(folder: Path, serving: bool = False) -> Study:
    """Open a study, best in a `with` block.

    Edits to study.toml take effect, or are refused, when it is opened for `serving`. Otherwise a
    launched study keeps the design that its raters met, so its data can always be exported.
    """
    record = read_record(folder)
    if record.get("kind") not in ("study", "rehearsal"):
        raise MienError(f"{folder} is not a study. Make one with `mien init`.")
    config = read_config(folder / CONFIG_NAME)
    secret = (folder / SECRET_NAME).read_bytes().strip()
    if record["simulated"] and config.recruitment.service != "plain":
        raise MienError(f'{folder} is a rehearsal, so its recruitment.service must be "plain".')
    # A server may still be writing to SQLite, so only a new one makes the move to PostgreSQL.
    is_still_local = (folder / DATABASE_NAME).exists() and not serving
    database = _connect(folder, "" if is_still_local else config.server.database)
    study = Study(
        folder.resolve(), config, read_manifest(folder), record["simulated"], secret, database
    )
    try:
        _bring_up_to_date(study)
        if serving:
            _retire_sqlite_file(study)
            design.adopt(study)
        else:
            study.config = design.in_force(study)
        design.check_against_stimuli(study)
        erasure.repeat_erasures(study)
    except BaseException as error:
        database.close()
        if isinstance(error, DBAPIError):
            cause = str(error.orig).splitlines()[0]
            raise MienError(f"Cannot use {database.name}: {cause}") from error
        raise
    return study


def start_study(folder: Path) -> None:
    """Give a folder that has settings, stimuli and a record its secret and its empty database."""
    for name in (SECRET_NAME, DATABASE_NAME):
        (folder / name).touch(mode=0o600)
    (folder / SECRET_NAME).write_text(secrets.token_hex(32) + "\n", encoding="ascii")
    (folder / CONFIG_NAME).chmod(0o600)  # it may come to hold a password or a credit token
    open_study(folder, serving=True).database.close()


def backup_path(study: Study, label: str = "") -> Path:
    moment = datetime.now(UTC).strftime("%Y-%m-%d_%H%M%S_%f")
    return study.folder / BACKUPS_NAME / f"{moment}{label}.sqlite"


def _connect(folder: Path, address: str) -> Database:
    if address:
        try:
            return Database(address)
        except ValueError as error:
            raise MienError(f"{folder / CONFIG_NAME}: server.database is no address.") from error
    if not (folder / DATABASE_NAME).exists():
        raise MienError(
            f"{folder / DATABASE_NAME} is missing. Copy the newest backup to that name."
        )
    return Database((folder / DATABASE_NAME).resolve())


def _bring_up_to_date(study: Study) -> None:
    found = formats.format_of(study.database)
    if 0 < found < formats.FORMAT:
        formats.copy_to_file(study.database, backup_path(study, f"_format_{found}"))
    if found < formats.FORMAT:
        formats.upgrade(study.database)
    with study.database.reading() as connection:
        owner = connection.scalar(sa.select(studies.c.id))
    if owner is None:
        _claim(study)
    elif owner != study.key("id"):
        raise MienError(
            f"{study.database.name} belongs to another study. Each study needs its own database."
        )


def _claim(study: Study) -> None:
    """Start an empty database. Raters so far collected in SQLite move to PostgreSQL with it."""
    with study.database.writing() as connection:
        if connection.scalar(sa.select(studies.c.id)):
            return
        if study.database.is_sqlite or not (study.folder / DATABASE_NAME).exists():
            row = {"id": study.key("id"), "state": "open", "design": {}, "stopped_traits": []}
            connection.execute(studies.insert(), row)
            return
        with replace(study, database=_connect(study.folder, "")) as local:
            _bring_up_to_date(local)
            with local.database.reading() as source:
                formats.replace_rows(source, connection)


def _retire_sqlite_file(study: Study) -> None:
    """Left in place, the stale file would be served again if the setting were lost."""
    if not study.database.is_sqlite and (study.folder / DATABASE_NAME).exists():
        with replace(study, database=_connect(study.folder, "")) as local:
            formats.copy_to_file(local.database, backup_path(study, "_before_postgresql"))
        (study.folder / DATABASE_NAME).unlink()
