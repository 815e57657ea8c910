"""Frames, uploaded models and scores, evaluations and promotions."""

import sqlalchemy as sa
from alembic import op

from cldd_migrations.ddl import append_only, key, required

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    frames = op.create_table(
        "frames",
        key("id", sa.Text),
        required("series", sa.Text),
        required("seq", sa.BigInteger, index=True),
        required("body", sa.LargeBinary),
        required("blob", sa.Text, sa.ForeignKey("blobs.digest")),
        sa.Index("ix_frames_series", "series", "seq"),
    )
    artifacts = op.create_table(
        "artifacts",
        key("id", sa.Text),
        required("team", sa.Text),
        required("blob", sa.Text, sa.ForeignKey("blobs.digest"), index=True),
    )
    candidates = op.create_table(
        "candidates",
        key("id", sa.Text),
        required("team", sa.Text),
        required("frame_id", sa.Text, sa.ForeignKey("frames.id")),
        required("policy_digest", sa.Text),
        required("seq", sa.BigInteger),
        required("entry", sa.Text, index=True),
        required("report_id", sa.Text, sa.ForeignKey("jobs.id")),
        sa.Index("ix_candidates_gate", "team", "frame_id", "policy_digest", "seq"),
    )
    gate_readers = op.create_table("gate_readers", key("id", sa.Text))
    promotions = op.create_table(
        "promotions",
        key("id", sa.Text),
        required("team", sa.Text),
        required("slot", sa.Text),
        required("seq", sa.BigInteger, index=True),
        required("created_at", sa.Double),
        required("body", sa.LargeBinary),
        sa.Column("packet", sa.Text, sa.ForeignKey("blobs.digest")),
        sa.Index("ix_promotions_slot", "team", "slot", "seq"),
    )
    for table in (frames, artifacts, candidates, gate_readers, promotions):
        append_only(table)
