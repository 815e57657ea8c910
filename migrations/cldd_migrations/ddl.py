"""Building blocks for migrations."""

from typing import Any

import sqlalchemy as sa
from alembic import context, op


def key(name: str, *args: Any) -> sa.Column[Any]:
    return sa.Column(name, *args, primary_key=True, autoincrement=False)


def required(name: str, *args: Any, **options: Any) -> sa.Column[Any]:
    return sa.Column(name, *args, nullable=False, **options)


def seed(table: sa.Table, **row: object) -> None:
    """Add a row that a new database starts with. One that is about to receive a copy gets the original's."""
    if context.config.attributes["seeded"]:
        op.bulk_insert(table, [row])


def append_only(table: sa.Table) -> None:
    """Make the database itself refuse to change or remove the table's rows."""
    name, message = table.name, f"{table.name} is append-only"
    if op.get_bind().dialect.name == "postgresql":
        op.execute(
            "CREATE OR REPLACE FUNCTION refuse_change() RETURNS trigger LANGUAGE plpgsql AS "
            "$$ BEGIN RAISE EXCEPTION USING MESSAGE = TG_TABLE_NAME || ' is append-only'; END $$"
        )
        op.execute(
            f"CREATE TRIGGER {name}_append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON {name} "
            "FOR EACH STATEMENT EXECUTE FUNCTION refuse_change()"
        )
        return
    refuse = f"BEGIN SELECT RAISE(ABORT, '{message}'); END"
    for change in ("update", "delete"):
        op.execute(f"CREATE TRIGGER {name}_no_{change} BEFORE {change} ON {name} {refuse}")
    # INSERT OR REPLACE removes the row that it collides with, and fires no delete trigger.
    unique = [c for c in table.constraints if isinstance(c, sa.PrimaryKeyConstraint | sa.UniqueConstraint)]
    keys = sorted([["rowid"], *(constraint.columns.keys() for constraint in unique)])
    collisions = (" AND ".join(f"{column} = NEW.{column}" for column in columns) for columns in keys)
    collides = " OR ".join(f"EXISTS (SELECT 1 FROM {name} WHERE {same})" for same in collisions)
    op.execute(f"CREATE TRIGGER {name}_no_replace BEFORE INSERT ON {name} WHEN {collides} {refuse}")
