"""Aliases gain versions and a log, and events wait for the webhook. Each alias is at version 1."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.add_column("aliases", sa.Column("version", sa.Integer(), nullable=False, server_default="1"))
    op.add_column(
        "aliases", sa.Column("log", sa.Boolean(), nullable=False, server_default=sa.false())
    )
    op.add_column("aliases", sa.Column("key", sa.Text()))
    op.add_column("aliases", sa.Column("health", sa.JSON(none_as_null=True)))
    versions = op.create_table(
        "alias_versions",
        sa.Column("alias", sa.BigInteger(), _owned_by("aliases.serial"), primary_key=True),
        sa.Column("version", sa.Integer(), primary_key=True),
        sa.Column("model_id", sa.Text(), nullable=False),
        sa.Column("threshold", sa.JSON(none_as_null=True)),
        sa.Column("costs", sa.JSON(none_as_null=True)),
        sa.Column("note", sa.Text()),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("created_by", sa.Text()),
        sa.Column("idempotency_key", sa.Text()),
        sa.Column("request_hash", sa.Text()),
        sa.Column("signature", sa.JSON(), nullable=False),
    )
    op.create_index("ix_alias_versions_model_id", "alias_versions", ["model_id"])
    op.create_table(
        "log_batches",
        _serial(),
        sa.Column("token", sa.Text(), nullable=False, unique=True),
        sa.Column("alias", sa.BigInteger(), _owned_by("aliases.serial"), nullable=False),
        sa.Column("version", sa.Integer(), nullable=False),
        sa.Column("job_id", sa.Text(), _owned_by("jobs.id")),
        sa.Column("key", sa.Text()),
        sa.Column("rows", sa.Integer(), nullable=False),
        sa.Column("size", sa.BigInteger(), nullable=False),
        sa.Column("first_at", sa.DateTime(), nullable=False),
        sa.Column("last_at", sa.DateTime(), nullable=False),
        sa.Column("lookup", sa.LargeBinary(), nullable=False),
        sa.Column("answers", sa.LargeBinary(), nullable=False),
        sa.Column("cells", sa.LargeBinary(), nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_log_batches_job_id", "log_batches", ["job_id"])
    op.create_index("ix_log_batches_alias_last_at", "log_batches", ["alias", "last_at"])
    op.create_table(
        "log_outcomes",
        sa.Column("batch", sa.BigInteger(), _owned_by("log_batches.serial"), primary_key=True),
        sa.Column("known", sa.Integer(), nullable=False),
        sa.Column("updated_at", sa.DateTime(), nullable=False),
        sa.Column("outcomes", sa.LargeBinary(), nullable=False),
    )
    op.create_table(
        "webhook_events",
        _serial(),
        sa.Column("id", sa.Text(), nullable=False, unique=True),
        sa.Column("type", sa.Text(), nullable=False),
        sa.Column("data", sa.JSON(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("attempts", sa.Integer(), nullable=False),
        sa.Column("due_at", sa.DateTime(), nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_webhook_events_due_at", "webhook_events", ["due_at"])
    op.bulk_insert(versions, _first_versions())


def _first_versions() -> list[dict[str, Any]]:
    aliases = sa.text(
        "SELECT aliases.serial, model_id, updated_at, fields, bulky_fields "
        "FROM aliases JOIN resources ON resources.id = model_id"
    ).columns(updated_at=sa.DateTime(), fields=sa.JSON(), bulky_fields=sa.JSON())
    versions = []
    for alias in op.get_bind().execute(aliases):
        model = alias.fields | alias.bulky_fields
        signature = {
            "target": model["target"],
            "classes": model["classes"],
            "features": [[feature["name"], feature["type"]] for feature in model["features"]],
        }
        versions.append(
            {
                "alias": alias.serial,
                "version": 1,
                "model_id": alias.model_id,
                "created_at": alias.updated_at,
                "signature": signature,
            }
        )
    return versions


def _serial() -> sa.Column[int]:
    return sa.Column(
        "serial", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), primary_key=True
    )


def _owned_by(column: str) -> sa.ForeignKey:
    return sa.ForeignKey(column, ondelete="CASCADE")
