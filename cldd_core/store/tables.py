"""The core schema. Documents are kept as the canonical bytes that were hashed, never as JSON columns."""

from typing import Any

import sqlalchemy as sa

metadata = sa.MetaData()

APPEND_ONLY = {"append_only": True}
"""Marks a table whose triggers refuse UPDATE, DELETE, TRUNCATE and REPLACE."""


def required(name: str, *args: Any, **options: Any) -> sa.Column[Any]:
    return sa.Column(name, *args, nullable=False, **options)


service_secret = sa.Table(
    "service_secret",
    metadata,
    sa.Column("id", sa.Integer, primary_key=True, autoincrement=False),
    required("secret", sa.LargeBinary),
    info=APPEND_ONLY,
)

tokens = sa.Table(
    "tokens",
    metadata,
    sa.Column("id", sa.Text, primary_key=True),
    required("digest", sa.Text, unique=True),
    required("role", sa.Text),
    required("team", sa.Text),
    required("created_at", sa.Double),
    sa.Column("name", sa.Text),
    sa.Column("expires_at", sa.Double),
    sa.Column("revoked_at", sa.Double),
)

blobs = sa.Table(
    "blobs",
    metadata,
    sa.Column("digest", sa.Text, primary_key=True),
    required("content", sa.LargeBinary),
    info=APPEND_ONLY,
)

blob_parts = sa.Table(
    "blob_parts",
    metadata,
    sa.Column("digest", sa.Text, primary_key=True),
    sa.Column("start", sa.BigInteger, primary_key=True, autoincrement=False),
    required("content", sa.LargeBinary),
    info=APPEND_ONLY,
)


def team_documents(name: str, *columns: sa.Column[Any]) -> sa.Table:
    return sa.Table(
        name,
        metadata,
        sa.Column("id", sa.Text, primary_key=True),
        required("team", sa.Text),
        required("created_at", sa.Double, index=True),
        required("body", sa.LargeBinary),
        *columns,
        sa.Index(f"ix_{name}_team", "team", "created_at"),
        info=APPEND_ONLY,
    )


books = team_documents("books", required("blob", sa.Text, sa.ForeignKey("blobs.digest")))
policies = team_documents("policies")

standards = sa.Table(
    "standards",
    metadata,
    sa.Column("name", sa.Text, primary_key=True),
    required("id", sa.Text, index=True),
    required("created_at", sa.Double),
    required("body", sa.LargeBinary),
    info=APPEND_ONLY,
)

jobs = sa.Table(
    "jobs",
    metadata,
    sa.Column("id", sa.Text, primary_key=True),  # also the ID of its report
    required("team", sa.Text),
    required("kind", sa.Text),
    required("state", sa.Text),
    required("created_at", sa.Double, index=True),
    required("total", sa.Integer),
    required("done", sa.Integer),
    sa.Column("runtime", sa.Text),  # the versions behind its results so far
    sa.Column("cause", sa.Text),
    required("plan", sa.LargeBinary),
    sa.CheckConstraint("state IN ('running', 'sealed', 'failed', 'cancelled')", name="known_state"),
    sa.Index("ix_jobs_state", "state", "team"),
    sa.Index("ix_jobs_team", "team", "created_at"),
)

units = sa.Table(
    "units",
    metadata,
    sa.Column("job_id", sa.Text, sa.ForeignKey("jobs.id"), primary_key=True),
    sa.Column("position", sa.Integer, primary_key=True, autoincrement=False),
    sa.Column("turn", sa.BigInteger, index=True),  # its place in the queue; null once it has left
    required("lease_until", sa.Double, default=0.0),
    required("fence", sa.Integer, default=0),
    required("attempts", sa.Integer, default=0),
    required("crashes", sa.Integer, default=0),
    sa.Column("spec", sa.LargeBinary),  # null for the last step, which seals the report
    sa.Column("result", sa.LargeBinary),
)

runtimes = sa.Table(
    "runtimes",
    metadata,
    sa.Column("id", sa.Text, primary_key=True),
    required("seen_at", sa.Double),  # when one of its workers last looked for work or renewed a lease
)

reports = sa.Table(
    "reports",
    metadata,
    sa.Column("id", sa.Text, sa.ForeignKey("jobs.id"), primary_key=True),
    required("body", sa.LargeBinary),
    sa.Column("detail", sa.LargeBinary),
    required("rows_csv", sa.LargeBinary),
    info=APPEND_ONLY,
)

attempts = sa.Table(
    "attempts",
    metadata,
    sa.Column("report_id", sa.Text, sa.ForeignKey("jobs.id"), primary_key=True),
    required("team", sa.Text),
    required("standard", sa.Text),
    required("created_at", sa.Double),
    sa.Index("ix_attempts_budget", "team", "standard", "created_at"),
    info=APPEND_ONLY,
)

ledger = sa.Table(
    "ledger",
    metadata,
    sa.Column("seq", sa.BigInteger, primary_key=True, autoincrement=False),
    required("hash", sa.Text),
    sa.Column("team", sa.Text),
    required("action", sa.Text),
    required("subject", sa.Text),
    required("body", sa.LargeBinary),
    sa.Index("ix_ledger_team", "team", "seq"),
    sa.Index("ix_ledger_subject", "subject", "action", "seq"),
    info=APPEND_ONLY,
)

ledger_head = sa.Table(
    "ledger_head",
    metadata,
    sa.Column("id", sa.Integer, primary_key=True, autoincrement=False),
    required("seq", sa.BigInteger),
    required("hash", sa.Text),
)
