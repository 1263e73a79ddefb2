"""Alembic revisions of the study database."""
