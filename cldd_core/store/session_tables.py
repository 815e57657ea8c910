"""Browser sessions. They are no evidence, so their rows come and go."""

import sqlalchemy as sa

from cldd_core.store.tables import metadata, required

sessions = sa.Table(
    "sessions",
    metadata,
    sa.Column("digest", sa.Text, primary_key=True),
    required("expires_at", sa.Double, index=True),
    required("actor", sa.Text),
    required("role", sa.Text),
    required("team", sa.Text),
    sa.Column("token_digest", sa.Text),  # null for a person whom the provider vouched for
)
