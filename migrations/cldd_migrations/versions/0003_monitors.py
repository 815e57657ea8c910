"""Monitors, their updates, and the webhook's outbox."""

import sqlalchemy as sa
from alembic import op

from cldd_migrations.ddl import append_only, key, required, seed

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    monitors = op.create_table(
        "monitors",
        key("id", sa.Text),
        required("team", sa.Text),
        required("created_at", sa.Double, index=True),
        required("body", sa.LargeBinary),
        required("portfolio", sa.Text, sa.ForeignKey("blobs.digest")),
    )
    updates = op.create_table(
        "monitor_updates",
        key("id", sa.Text, sa.ForeignKey("jobs.id")),
        required("monitor_id", sa.Text, sa.ForeignKey("monitors.id")),
        required("number", sa.Integer),
        required("created_at", sa.Double),
        required("as_of", sa.Text),
        required("status", sa.Text),
        required("alarms", sa.Text),
        required("sent", sa.Text),
        required("portfolio", sa.Text, sa.ForeignKey("blobs.digest")),
        sa.Column("applications", sa.Text, sa.ForeignKey("blobs.digest")),
        sa.Index("ix_monitor_updates_number", "monitor_id", "number", unique=True),
        sa.Index("ix_monitor_updates_sent", "monitor_id", "sent"),
    )
    for table in (monitors, updates):
        append_only(table)

    seed(op.create_table("webhook_cursor", key("id", sa.Integer), sa.Column("seq", sa.BigInteger)), id=1)
    op.create_table(
        "webhook_messages",
        key("id", sa.Text),
        required("seq", sa.BigInteger),
        required("body", sa.LargeBinary),
        required("attempts", sa.Integer),
        sa.Column("due_at", sa.Double, index=True),
    )
    op.create_table("webhook_eligible", key("policy_id", sa.Text), key("standard", sa.Text))
