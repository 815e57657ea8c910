"""Tables and queries. Everything here works on SQLite and on Postgres."""
