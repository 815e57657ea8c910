"""Tokens, books, policies, standards, jobs, reports and the ledger."""

import hashlib
import secrets

import sqlalchemy as sa
from alembic import op

from cldd_migrations.ddl import append_only, key, required, seed

revision = "0001"
down_revision = None


def upgrade() -> None:
    _access()
    _documents()
    _jobs()
    _ledger()


def _access() -> None:
    secret = op.create_table("service_secret", key("id", sa.Integer), required("secret", sa.LargeBinary))
    seed(secret, id=1, secret=secrets.token_bytes(32))
    append_only(secret)
    op.create_table(
        "tokens",
        key("id", sa.Text),
        required("digest", sa.Text, unique=True),
        required("role", sa.Text),
        required("team", sa.Text),
        required("created_at", sa.Double),
        sa.Column("name", sa.Text),
        sa.Column("expires_at", sa.Double),
        sa.Column("revoked_at", sa.Double),
    )


def _documents() -> None:
    append_only(op.create_table("blobs", key("digest", sa.Text), required("content", sa.LargeBinary)))
    part = key("digest", sa.Text), key("start", sa.BigInteger), required("content", sa.LargeBinary)
    append_only(op.create_table("blob_parts", *part))
    own_columns = {"books": [required("blob", sa.Text, sa.ForeignKey("blobs.digest"))], "policies": []}
    for name, columns in own_columns.items():
        table = op.create_table(
            name,
            key("id", sa.Text),
            required("team", sa.Text),
            required("created_at", sa.Double, index=True),
            required("body", sa.LargeBinary),
            *columns,
            sa.Index(f"ix_{name}_team", "team", "created_at"),
        )
        append_only(table)
    standards = op.create_table(
        "standards",
        key("name", sa.Text),
        required("id", sa.Text, index=True),
        required("created_at", sa.Double),
        required("body", sa.LargeBinary),
    )
    append_only(standards)


def _jobs() -> None:
    op.create_table(
        "jobs",
        key("id", sa.Text),
        required("team", sa.Text),
        required("kind", sa.Text),
        required("state", sa.Text),
        required("created_at", sa.Double, index=True),
        required("total", sa.Integer),
        required("done", sa.Integer),
        sa.Column("runtime", sa.Text),
        sa.Column("cause", sa.Text),
        required("plan", sa.LargeBinary),
        sa.CheckConstraint("state IN ('running', 'sealed', 'failed', 'cancelled')", name="known_state"),
        sa.Index("ix_jobs_state", "state", "team"),
        sa.Index("ix_jobs_team", "team", "created_at"),
    )
    op.create_table(
        "units",
        key("job_id", sa.Text, sa.ForeignKey("jobs.id")),
        key("position", sa.Integer),
        sa.Column("turn", sa.BigInteger, index=True),
        required("lease_until", sa.Double),
        required("fence", sa.Integer),
        required("attempts", sa.Integer),
        required("crashes", sa.Integer),
        sa.Column("spec", sa.LargeBinary),
        sa.Column("result", sa.LargeBinary),
    )
    op.create_table("runtimes", key("id", sa.Text), required("seen_at", sa.Double))
    reports = op.create_table(
        "reports",
        key("id", sa.Text, sa.ForeignKey("jobs.id")),
        required("body", sa.LargeBinary),
        sa.Column("detail", sa.LargeBinary),
        required("rows_csv", sa.LargeBinary),
    )
    append_only(reports)
    attempts = op.create_table(
        "attempts",
        key("report_id", sa.Text, sa.ForeignKey("jobs.id")),
        required("team", sa.Text),
        required("standard", sa.Text),
        required("created_at", sa.Double),
        sa.Index("ix_attempts_budget", "team", "standard", "created_at"),
    )
    append_only(attempts)


def _ledger() -> None:
    ledger = op.create_table(
        "ledger",
        key("seq", sa.BigInteger),
        required("hash", sa.Text),
        sa.Column("team", sa.Text),
        required("action", sa.Text),
        required("subject", sa.Text),
        required("body", sa.LargeBinary),
        sa.Index("ix_ledger_team", "team", "seq"),
        sa.Index("ix_ledger_subject", "subject", "action", "seq"),
    )
    append_only(ledger)
    head = op.create_table(
        "ledger_head", key("id", sa.Integer), required("seq", sa.BigInteger), required("hash", sa.Text)
    )
    seed(head, id=1, seq=0, hash=f"sha256:{hashlib.sha256().hexdigest()}")
