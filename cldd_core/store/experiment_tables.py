"""Test lending. An experiment's spending and outcomes are events in the ledger."""

import sqlalchemy as sa

from cldd_core.store.tables import APPEND_ONLY, metadata, required, team_documents

experiments = team_documents("experiments")

assignments = sa.Table(
    "assignments",
    metadata,
    sa.Column("experiment_id", sa.Text, sa.ForeignKey("experiments.id"), primary_key=True),
    sa.Column("applicant", sa.Text, primary_key=True),
    required("batch", sa.Integer),  # the ledger has a digest of each
    required("decided_at", sa.Text),
    required("pd", sa.Double),
    required("amount", sa.Double),
    required("chance", sa.Double),
    required("fund", sa.Boolean),
    required("reason", sa.Text),
    info=APPEND_ONLY,
)
