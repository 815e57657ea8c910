"""Monitors and their updates. Holds, clearances and retirements are events in the ledger."""

import sqlalchemy as sa

from cldd_core.store.tables import APPEND_ONLY, metadata, required

RETIRED = "monitor.retired"

monitors = sa.Table(
    "monitors",
    metadata,
    sa.Column("id", sa.Text, primary_key=True),
    required("team", sa.Text),
    required("created_at", sa.Double, index=True),
    required("body", sa.LargeBinary),
    required("portfolio", sa.Text, sa.ForeignKey("blobs.digest")),  # before any update
    info=APPEND_ONLY,
)

monitor_updates = sa.Table(
    "monitor_updates",
    metadata,
    sa.Column("id", sa.Text, sa.ForeignKey("jobs.id"), primary_key=True),
    required("monitor_id", sa.Text, sa.ForeignKey("monitors.id")),
    required("number", sa.Integer),
    required("created_at", sa.Double),
    required("as_of", sa.Text),
    required("status", sa.Text),
    required("alarms", sa.Text),  # their codes, between spaces
    required("sent", sa.Text),  # the digest of the file and of how it was read
    required("portfolio", sa.Text, sa.ForeignKey("blobs.digest")),
    sa.Column("applications", sa.Text, sa.ForeignKey("blobs.digest")),  # its new rows
    sa.Index("ix_monitor_updates_number", "monitor_id", "number", unique=True),
    sa.Index("ix_monitor_updates_sent", "monitor_id", "sent"),
    info=APPEND_ONLY,
)
