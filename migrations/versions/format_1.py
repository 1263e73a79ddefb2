"""The first database format."""

import sqlalchemy as sa
from alembic import op

revision = "1"
down_revision = None


def _required(kind: type, *names: str) -> list[sa.Column]:
    return [sa.Column(name, kind, nullable=False) for name in names]


def _optional(kind: type, *names: str) -> list[sa.Column]:
    return [sa.Column(name, kind) for name in names]


def upgrade() -> None:
    op.create_table(
        "studies",
        sa.Column("id", sa.Text, primary_key=True),
        *_required(sa.Text, "state"),
        *_required(sa.JSON, "design", "stopped_traits"),
        *_optional(sa.JSON, "launch_design"),
    )
    op.create_table(
        "raters",
        sa.Column("id", sa.Integer, primary_key=True, autoincrement=False),
        *_required(sa.Text, "pseudonym", "token", "person", "status", "flags"),
        *_required(sa.JSON, "recruiter_ids", "demographics"),
        *_required(sa.Boolean, "preview", "holds", "counts", "erased", "webdriver"),
        *_required(sa.Integer, "open_trials"),
        *_required(sa.Double, "consented_at", "seen_at"),
        *_optional(sa.Double, "finished_at", "screening_rho", "screening_p", "median_rt_ms"),
        *_optional(sa.Text, "code", "exclusion_reason"),
        *_optional(sa.Integer, "screening_distinct"),
        *_optional(sa.Boolean, "screening_passed"),
        *(sa.UniqueConstraint(name) for name in ("pseudonym", "token", "person")),
    )
    op.create_index("raters_by_status", "raters", ["status"])
    op.create_table(
        "trials",
        sa.Column("rater_id", sa.Integer, sa.ForeignKey("raters.id"), primary_key=True),
        sa.Column("position", sa.Integer, primary_key=True),
        *_required(sa.Integer, "block", "repeat"),
        *_required(sa.Text, "phase", "question", "trait"),
        *_optional(sa.Text, "item"),
        *_optional(sa.Integer, "expected", "value", "rt_ms"),
        *_optional(sa.Boolean, "lost_focus"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "cells",
        sa.Column("trait", sa.Text, primary_key=True),
        sa.Column("item", sa.Text, primary_key=True),
        *_required(sa.BigInteger, "lot"),
        *_required(sa.Integer, "taken", "counted", "high_on_right"),
        sqlite_with_rowid=False,
    )
    op.create_index("cells_by_need", "cells", ["trait", "taken", "lot"])
    op.create_table(
        "payments",
        sa.Column("rater_id", sa.Integer, sa.ForeignKey("raters.id"), primary_key=True),
        sa.Column("kind", sa.Text, primary_key=True),
        *_required(sa.Text, "state"),
        *_required(sa.Integer, "cents"),
        *_required(sa.Double, "at"),
    )
    op.create_table(
        "events",
        sa.Column("id", sa.Integer, primary_key=True, autoincrement=False),
        *_required(sa.Double, "at"),
        *_required(sa.Text, "event"),
    )
