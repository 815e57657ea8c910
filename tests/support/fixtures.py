"""Fixtures for tests of the service. Imports wait until a fixture is used, so unit tests start quickly."""

from contextlib import closing

import pytest


@pytest.fixture(scope="session")
def postgres():
    from tests.support.servers import Postgres

    with closing(Postgres()) as server:
        yield server


@pytest.fixture
def redis_server():
    from tests.support.servers import Redis

    with closing(Redis()) as server:
        yield server


@pytest.fixture(params=["sqlite", "postgres"])
def database_url(request, tmp_path):
    """An empty database of each kind."""
    if request.param == "sqlite":
        return f"sqlite:///{tmp_path / 'test.sqlite'}"
    return request.getfixturevalue("postgres").new_database()


def _in_process(home, url):
    from cldd_core.settings import Settings
    from cldd_core.store.database import Database
    from cldd_migrations import schema
    from tests.support.service import InProcessService

    with closing(Database(url)) as db:
        schema.upgrade(db)
    return closing(InProcessService(Settings(home=home, database_url=url, broker_url=None)))


@pytest.fixture
def service(tmp_path):
    """The service in process, on SQLite."""
    with _in_process(tmp_path, f"sqlite:///{tmp_path / 'test.sqlite'}") as running:
        yield running


@pytest.fixture
def any_service(tmp_path, database_url):
    """The service in process, on each kind of database."""
    with _in_process(tmp_path, database_url) as running:
        yield running


@pytest.fixture
def shell(tmp_path):
    from tests.support.processes import Shell

    with closing(Shell(tmp_path)) as opened:
        yield opened
