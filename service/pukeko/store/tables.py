"""The database's tables. A change here needs a migration; a test compares the two."""

from datetime import UTC, datetime

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    DateTime,
    Dialect,
    Float,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    TypeDecorator,
    UniqueConstraint,
    false,
)


class Moment(TypeDecorator[datetime]):
    """A time in UTC. SQLite cannot keep a zone, so neither database is given one."""

    impl = DateTime
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.astimezone(UTC).replace(tzinfo=None)

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.replace(tzinfo=UTC)


def now() -> datetime:
    return datetime.now(UTC)


DEFAULT_PROJECT = "default"
SORTED_METRICS = (
    *("accuracy", "error_rate", "balanced_accuracy", "kappa", "mcc", "macro_precision"),
    *("macro_recall", "macro_f1", "weighted_f1", "auc", "log_loss", "brier"),
    *("mae", "rmse", "rae", "rrse", "r2", "correlation"),
)

_SERIAL = BigInteger().with_variant(Integer, "sqlite")


def _serial() -> Column[int]:
    """The order of creation, by which lists are sorted and paged."""
    return Column("serial", _SERIAL, primary_key=True)


def _project(index: bool = False) -> Column[str]:
    return Column("project", Text, nullable=False, server_default=DEFAULT_PROJECT, index=index)


def _resource(on_delete: str = "CASCADE") -> ForeignKey:
    return ForeignKey("resources.id", ondelete=on_delete)


def _alias() -> ForeignKey:
    return ForeignKey("aliases.serial", ondelete="CASCADE")


metadata = MetaData(naming_convention={"ix": "ix_%(table_name)s_%(column_0_N_name)s"})

projects = Table(
    "projects",
    metadata,
    _serial(),
    Column("name", Text, nullable=False, unique=True),
    Column("description", Text),
    Column("max_bytes", BigInteger),
    Column("max_queued_jobs", Integer),
    Column("created_at", Moment, nullable=False),
    Column("created_by", Text),
    sqlite_autoincrement=True,
)

# Datasets, models, evaluations, experiments and sweeps are named, listed and deleted alike.
resources = Table(
    "resources",
    metadata,
    _serial(),
    Column("id", Text, nullable=False, unique=True),
    Column("kind", Text, nullable=False),
    Column("name", Text, index=True),
    Column("status", Text, nullable=False, index=True),
    Column("error", JSON(none_as_null=True)),
    # A part lives and dies with its owner: a model's own evaluation, an experiment's cell.
    Column("owner_id", Text, _resource(), index=True),
    Column("listed", Boolean, nullable=False),
    Column("idempotency_key", Text, unique=True),
    Column("request_hash", Text),
    Column("created_at", Moment, nullable=False),
    Column("fields", JSON, nullable=False),
    Column("bulky_fields", JSON, nullable=False),
    _project(index=True),
    Column("created_by", Text),
    Column("description", Text),
    sqlite_autoincrement=True,
)

# What lists search and sort by, for each listed resource. Its rows are short, so a scan is quick.
listings = Table(
    "listings",
    metadata,
    Column(
        "resource",
        _SERIAL,
        ForeignKey("resources.serial", ondelete="CASCADE"),
        primary_key=True,
        autoincrement=False,
    ),
    Column("project", Text, nullable=False),
    Column("kind", Text, nullable=False),
    Column("algorithm", Text),
    Column("target", Text),
    *(Column(metric, Float) for metric in SORTED_METRICS),
    Column("words", Text, nullable=False),
    Index(None, "project", "kind", "resource"),
)

tags = Table(
    "tags",
    metadata,
    Column("resource_id", Text, _resource(), primary_key=True),
    Column("position", Integer, primary_key=True),
    Column("tag", Text, nullable=False, index=True),
)

# What a resource was made from. The source may since have been deleted.
sources = Table(
    "sources",
    metadata,
    Column("resource_id", Text, _resource(), primary_key=True),
    Column("source_id", Text, primary_key=True, index=True),
)

aliases = Table(
    "aliases",
    metadata,
    _serial(),
    _project(),
    Column("name", Text, nullable=False),
    Column("model_id", Text, _resource(), nullable=False, index=True),
    Column("created_at", Moment, nullable=False),
    Column("updated_at", Moment, nullable=False),
    Column("version", Integer, nullable=False, server_default="1"),
    Column("log", Boolean, nullable=False, server_default=false()),
    Column("key", Text),
    # What the last look at its log found.
    Column("health", JSON(none_as_null=True)),
    UniqueConstraint("project", "name"),
    sqlite_autoincrement=True,
)

# A version outlives its model, so it has the `signature` by which its logged rows are read.
alias_versions = Table(
    "alias_versions",
    metadata,
    Column("alias", BigInteger, _alias(), primary_key=True),
    Column("version", Integer, primary_key=True),
    Column("model_id", Text, nullable=False, index=True),
    Column("threshold", JSON(none_as_null=True)),
    Column("costs", JSON(none_as_null=True)),
    Column("note", Text),
    Column("created_at", Moment, nullable=False),
    Column("created_by", Text),
    Column("idempotency_key", Text),
    Column("request_hash", Text),
    Column("signature", JSON, nullable=False),
)

# Predictions of one version. A job's are hidden until it succeeds. The bulkiest part comes last,
# since SQLite reads a row from its start.
log_batches = Table(
    "log_batches",
    metadata,
    _serial(),
    Column("token", Text, nullable=False, unique=True),
    Column("alias", BigInteger, _alias(), nullable=False),
    Column("version", Integer, nullable=False),
    Column("job_id", Text, ForeignKey("jobs.id", ondelete="CASCADE"), index=True),
    Column("key", Text),
    Column("rows", Integer, nullable=False),
    Column("size", BigInteger, nullable=False),
    Column("first_at", Moment, nullable=False),
    Column("last_at", Moment, nullable=False),
    Column("lookup", LargeBinary, nullable=False),
    Column("answers", LargeBinary, nullable=False),
    Column("cells", LargeBinary, nullable=False),
    Index(None, "alias", "last_at"),
    sqlite_autoincrement=True,
)

# Apart from their batch, which would otherwise be written anew for each outcome.
log_outcomes = Table(
    "log_outcomes",
    metadata,
    Column(
        "batch", BigInteger, ForeignKey("log_batches.serial", ondelete="CASCADE"), primary_key=True
    ),
    Column("known", Integer, nullable=False),
    Column("updated_at", Moment, nullable=False),
    Column("outcomes", LargeBinary, nullable=False),
)

# What the webhook has yet to be told.
events = Table(
    "webhook_events",
    metadata,
    _serial(),
    Column("id", Text, nullable=False, unique=True),
    Column("type", Text, nullable=False),
    Column("data", JSON, nullable=False),
    Column("created_at", Moment, nullable=False),
    Column("attempts", Integer, nullable=False),
    Column("due_at", Moment, nullable=False, index=True),
    sqlite_autoincrement=True,
)

jobs = Table(
    "jobs",
    metadata,
    _serial(),
    Column("id", Text, nullable=False, unique=True),
    Column("resource_id", Text, _resource(), nullable=False, unique=True),
    Column("kind", Text, nullable=False),
    Column("status", Text, nullable=False),
    # Why it failed; or, until it ends, why its result cannot be stored yet.
    Column("error", JSON(none_as_null=True)),
    Column("attempts", Integer, nullable=False),
    Column("lapsed_leases", Integer, nullable=False),
    Column("leased_until", Moment),
    Column("progress", JSON, nullable=False),
    Column("created_at", Moment, nullable=False),
    Column("started_at", Moment),
    Column("finished_at", Moment),
    Column("spec", JSON, nullable=False),
    _project(),
    Column("created_by", Text),
    Index(None, "status", "serial"),
    sqlite_autoincrement=True,
)

# A blob is visible once it has a resource. Until then it is kept for as long as `job_id` runs,
# or without a job until `kept_until`.
blobs = Table(
    "blobs",
    metadata,
    Column("id", Text, primary_key=True),
    Column("resource_id", Text, _resource("SET NULL"), index=True),
    Column("role", Text),
    Column("size", BigInteger, nullable=False),
    Column("checksum", BigInteger, nullable=False),
    Column("job_id", Text),
    Column("kept_until", Moment),
    Column("condemned", Boolean, nullable=False),
)

chunks = Table(
    "chunks",
    metadata,
    Column("blob_id", Text, ForeignKey("blobs.id", ondelete="CASCADE"), primary_key=True),
    Column("position", Integer, primary_key=True),
    Column("data", LargeBinary, nullable=False),
)

keys = Table(
    "keys",
    metadata,
    _serial(),
    Column("id", Text, nullable=False, unique=True),
    Column("name", Text),
    Column("scope", Text, nullable=False),
    Column("secret_hash", Text, nullable=False, unique=True),
    Column("created_at", Moment, nullable=False),
    Column("revoked_at", Moment),
    # With none, its caller chooses a project.
    Column("project", Text),
    Column("aliases", JSON(none_as_null=True)),
    Column("expires_at", Moment),
    Column("last_used_at", Moment),
    sqlite_autoincrement=True,
)

# Who changed what. An entry with no project is of the whole server.
audit = Table(
    "audit",
    metadata,
    _serial(),
    Column("project", Text),
    Column("at", Moment, nullable=False),
    Column("by", Text),
    Column("action", Text, nullable=False),
    Column("subject", Text, nullable=False, index=True),
    Column("name", Text),
    Column("details", JSON, nullable=False),
    Index(None, "project", "serial"),
    sqlite_autoincrement=True,
)
