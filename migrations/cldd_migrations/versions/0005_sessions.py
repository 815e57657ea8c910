"""Browser sessions, kept by the service so that signing out ends them."""

import sqlalchemy as sa
from alembic import op

from cldd_migrations.ddl import key, required

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.create_table(
        "sessions",
        key("digest", sa.Text),
        required("expires_at", sa.Double, index=True),
        required("actor", sa.Text),
        required("role", sa.Text),
        required("team", sa.Text),
        sa.Column("token_digest", sa.Text),
    )
