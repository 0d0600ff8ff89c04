"""Projects, the audit list, and the listings that lists search. All that exists is in `default`."""

from datetime import UTC, datetime
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

METRICS = (
    *("accuracy", "error_rate", "balanced_accuracy", "kappa", "mcc", "macro_precision"),
    *("macro_recall", "macro_f1", "weighted_f1", "auc", "log_loss", "brier"),
    *("mae", "rmse", "rae", "rrse", "r2", "correlation"),
)
ROWS_AT_ONCE = 1000


def upgrade() -> None:
    projects = op.create_table(
        "projects",
        _serial(),
        sa.Column("name", sa.Text(), nullable=False, unique=True),
        sa.Column("description", sa.Text()),
        sa.Column("max_bytes", sa.BigInteger()),
        sa.Column("max_queued_jobs", sa.Integer()),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("created_by", sa.Text()),
        sqlite_autoincrement=True,
    )
    now = datetime.now(UTC).replace(tzinfo=None)
    op.bulk_insert(projects, [{"name": "default", "created_at": now}])
    for table in ("resources", "jobs"):
        op.add_column(table, _project())
        op.add_column(table, sa.Column("created_by", sa.Text()))
    op.add_column("resources", sa.Column("description", sa.Text()))
    for column in ("project", "name", "status"):
        op.create_index(f"ix_resources_{column}", "resources", [column])
    op.drop_index("ix_resources_kind_serial", "resources")
    op.add_column("keys", sa.Column("project", sa.Text()))
    op.add_column("keys", sa.Column("aliases", sa.JSON(none_as_null=True)))
    for moment in ("expires_at", "last_used_at"):
        op.add_column("keys", sa.Column(moment, sa.DateTime()))
    # An admin key could make any other key, and still can. The others must not see new projects.
    op.execute("UPDATE keys SET project = 'default' WHERE scope <> 'admin'")
    op.create_table(
        "audit",
        _serial(),
        sa.Column("project", sa.Text()),
        sa.Column("at", sa.DateTime(), nullable=False),
        sa.Column("by", sa.Text()),
        sa.Column("action", sa.Text(), nullable=False),
        sa.Column("subject", sa.Text(), nullable=False),
        sa.Column("name", sa.Text()),
        sa.Column("details", sa.JSON(), nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_audit_project_serial", "audit", ["project", "serial"])
    op.create_index("ix_audit_subject", "audit", ["subject"])
    _name_aliases_by_project()
    _list_resources()


def _name_aliases_by_project() -> None:
    """The table is made anew, since SQLite cannot drop the constraint on `name`."""
    old = sa.text("SELECT name, model_id, created_at, updated_at FROM aliases ORDER BY serial")
    rows = op.get_bind().execute(old.columns(created_at=sa.DateTime(), updated_at=sa.DateTime()))
    kept = [dict(row) for row in rows.mappings()]
    op.drop_table("aliases")
    aliases = op.create_table(
        "aliases",
        _serial(),
        _project(),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("model_id", sa.Text(), _resource("id"), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("updated_at", sa.DateTime(), nullable=False),
        sa.UniqueConstraint("project", "name"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_aliases_model_id", "aliases", ["model_id"])
    op.bulk_insert(aliases, kept)


def _list_resources() -> None:
    listings = op.create_table(
        "listings",
        sa.Column("resource", _BIG, _resource("serial"), primary_key=True, autoincrement=False),
        sa.Column("project", sa.Text(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("algorithm", sa.Text()),
        sa.Column("target", sa.Text()),
        *(sa.Column(metric, sa.Float()) for metric in METRICS),
        sa.Column("words", sa.Text(), nullable=False),
    )
    op.create_index(
        "ix_listings_project_kind_resource", "listings", ["project", "kind", "resource"]
    )
    tags: dict[str, list[str]] = {}
    for id, tag in op.get_bind().execute(sa.text("SELECT resource_id, tag FROM tags")):
        tags.setdefault(id, []).append(tag)
    query = sa.text(
        "SELECT serial, id, kind, name, fields FROM resources WHERE listed AND serial > :after "
        f"ORDER BY serial LIMIT {ROWS_AT_ONCE}"
    ).columns(fields=sa.JSON())
    after = -1
    while rows := op.get_bind().execute(query, {"after": after}).all():
        op.bulk_insert(listings, [_listing(row, tags.get(row.id, [])) for row in rows])
        after = rows[-1].serial


def _listing(row: Any, tags: list[str]) -> dict[str, Any]:
    metrics, target = row.fields.get("metrics") or {}, row.fields.get("target")
    return {
        "resource": row.serial,
        "project": "default",
        "kind": row.kind,
        "algorithm": (row.fields.get("learner") or {}).get("algorithm"),
        "target": target and target.casefold().replace("\0", " "),
        "words": "\n".join([row.name or "", *tags]).casefold(),
        **{metric: metrics.get(metric) for metric in METRICS},
    }


_BIG = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def _serial() -> sa.Column[int]:
    return sa.Column("serial", _BIG, primary_key=True)


def _project() -> sa.Column[str]:
    return sa.Column("project", sa.Text(), nullable=False, server_default="default")


def _resource(column: str) -> sa.ForeignKey:
    return sa.ForeignKey(f"resources.{column}", ondelete="CASCADE")
