"""Schema migrations, for SQLite and Postgres alike."""
