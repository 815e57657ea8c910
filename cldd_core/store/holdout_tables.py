"""Frames, evaluations and promotions. A frame's labels, looks and status are events in the ledger.

Each `seq` is that of the ledger's head when the row was added, so it orders rows without a clock.
"""

import sqlalchemy as sa

from cldd_core.store.tables import APPEND_ONLY, metadata, required

frames = sa.Table(
    "frames",
    metadata,
    sa.Column("id", sa.Text, primary_key=True),
    required("series", sa.Text),
    required("seq", sa.BigInteger, index=True),
    required("body", sa.LargeBinary),
    required("blob", sa.Text, sa.ForeignKey("blobs.digest")),
    sa.Index("ix_frames_series", "series", "seq"),
    info=APPEND_ONLY,
)

artifacts = sa.Table(
    "artifacts",
    metadata,
    sa.Column("id", sa.Text, primary_key=True),
    required("team", sa.Text),
    required("blob", sa.Text, sa.ForeignKey("blobs.digest"), index=True),
    info=APPEND_ONLY,
)

candidates = sa.Table(
    "candidates",
    metadata,
    sa.Column("id", sa.Text, primary_key=True),
    required("team", sa.Text),
    required("frame_id", sa.Text, sa.ForeignKey("frames.id")),
    required("policy_digest", sa.Text),
    required("seq", sa.BigInteger),
    required("entry", sa.Text, index=True),  # the same for the same rule, scores, frame and labels
    required("report_id", sa.Text, sa.ForeignKey("jobs.id")),
    sa.Index("ix_candidates_gate", "team", "frame_id", "policy_digest", "seq"),
    info=APPEND_ONLY,
)

# Who has already had a verdict from the gate, so that asking again writes nothing.
gate_readers = sa.Table(
    "gate_readers", metadata, sa.Column("id", sa.Text, primary_key=True), info=APPEND_ONLY
)

promotions = sa.Table(
    "promotions",
    metadata,
    sa.Column("id", sa.Text, primary_key=True),
    required("team", sa.Text),
    required("slot", sa.Text),
    required("seq", sa.BigInteger, index=True),
    required("created_at", sa.Double),
    required("body", sa.LargeBinary),
    sa.Column("packet", sa.Text, sa.ForeignKey("blobs.digest")),
    sa.Index("ix_promotions_slot", "team", "slot", "seq"),
    info=APPEND_ONLY,
)
