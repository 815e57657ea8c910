from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

import cldd_service.app  # noqa: F401  (loads every table)
from cldd_core.errors import Unavailable
from cldd_core.store.database import Database
from cldd_core.store.tables import metadata
from cldd_migrations import schema


@pytest.fixture
def db(database_url):
    with closing(Database(database_url)) as opened:
        schema.upgrade(opened)
        yield opened


def test_migrations_build_the_tables_that_the_code_declares(db):
    schema.upgrade(db)
    with db.read() as tx:
        assert compare_metadata(MigrationContext.configure(tx), metadata) == []


def test_a_database_from_a_later_release_is_refused(db):
    with db.write() as tx:
        tx.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    for operation in (schema.require_current, schema.upgrade):
        with pytest.raises(Unavailable, match="later release"):
            operation(db)


def test_an_empty_postgres_database_names_the_command_that_fills_it(postgres):
    with (
        closing(Database(postgres.new_database())) as db,
        pytest.raises(Unavailable, match="cldd db upgrade"),
    ):
        schema.require_current(db)
