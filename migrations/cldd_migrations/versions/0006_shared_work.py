"""Work on books that workers share."""

import sqlalchemy as sa
from alembic import op

from cldd_migrations.ddl import key, required

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.create_table(
        "shared_work",
        key("book_id", sa.Text),
        key("name", sa.Text),
        required("runtime", sa.Text),
        required("content", sa.LargeBinary),
    )
