"""Test lending."""

import sqlalchemy as sa
from alembic import op

from cldd_migrations.ddl import append_only, key, required

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    experiments = op.create_table(
        "experiments",
        key("id", sa.Text),
        required("team", sa.Text),
        required("created_at", sa.Double, index=True),
        required("body", sa.LargeBinary),
        sa.Index("ix_experiments_team", "team", "created_at"),
    )
    assignments = op.create_table(
        "assignments",
        key("experiment_id", sa.Text, sa.ForeignKey("experiments.id")),
        key("applicant", sa.Text),
        required("batch", sa.Integer),
        required("decided_at", sa.Text),
        required("pd", sa.Double),
        required("amount", sa.Double),
        required("chance", sa.Double),
        required("fund", sa.Boolean),
        required("reason", sa.Text),
    )
    for table in (experiments, assignments):
        append_only(table)
