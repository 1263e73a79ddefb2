"""Store answers: each once, and on the disk before the reply. This is the server's hot path."""

from collections.abc import Sequence

import sqlalchemy as sa
from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy import Connection

from study_server import life_cycle
from study_server.refusal import Refusal
from study_server.schema import ACTIVE, raters, trials
from study_server.study import Study

LONGEST_RT_MS = 2**31 - 1

RENEW_LEASE = (
    raters.update()
    .where(raters.c.token == sa.bindparam("rater_token"), raters.c.status == ACTIVE)
    .returning(raters.c.id, raters.c.open_trials)
)
FILL_IN = trials.update().where(
    trials.c.rater_id == sa.bindparam("rater"),
    trials.c.position == sa.bindparam("at"),
    trials.c.value.is_(None),  # the first answer stands, so a resent one changes nothing
)


class Answer(BaseModel):
    model_config = ConfigDict(strict=True)

    position: int = Field(ge=0)
    value: int
    rt_ms: int = Field(ge=0)
    lost_focus: bool = False


def save_answers(study: Study, token: str, answers: Sequence[Answer]) -> None:
    """Store all of them or, with a refusal, none."""
    with study.database.writing(exclusive=False) as connection:
        renewal = {"rater_token": token, "seen_at": study.clock()}
        if active := connection.execute(RENEW_LEASE, renewal).first():
            _fill_in(connection, study, active.id, active.open_trials, answers)
            return
    with study.database.writing() as connection:
        rater = life_cycle.resume(connection, study, token)
        _fill_in(connection, study, rater.id, rater.open_trials, answers)


def _fill_in(
    connection: Connection, study: Study, rater_id: int, open_trials: int, answers: Sequence[Answer]
) -> None:
    for answer in answers:
        if answer.position >= open_trials:
            raise Refusal("problem", 400, f"Trial {answer.position} has not been given out.")
        low, high = _allowed(study, answer.position)
        if not low <= answer.value <= high:
            raise Refusal(
                "problem",
                400,
                f"Trial {answer.position}: {answer.value} is outside the scale, {low} to {high}.",
            )
    rows = [
        {
            "rater": rater_id,
            "at": answer.position,
            "value": answer.value,
            "rt_ms": min(answer.rt_ms, LONGEST_RT_MS),
            "lost_focus": answer.lost_focus,
        }
        for answer in answers
    ]
    connection.execute(FILL_IN, rows)


def _allowed(study: Study, position: int) -> tuple[int, int]:
    if position < study.screening_trials:
        return study.config.scale.low, study.config.scale.high
    return study.answer_range
