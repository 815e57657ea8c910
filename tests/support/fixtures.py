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


def in_process(home, url, **settings):
    from cldd_core.settings import Settings
    from cldd_core.store.database import Database
    from cldd_migrations import schema
    from tests.support.service import InProcessService

    with closing(Database(url)) as db:
        schema.upgrade(db)
    return closing(InProcessService(Settings(home=home, database_url=url, broker_url=None, **settings)))


@pytest.fixture
def service(tmp_path):
    """The service in process, on SQLite."""
    with in_process(tmp_path, f"sqlite:///{tmp_path / 'test.sqlite'}") as running:
        yield running


@pytest.fixture
def any_service(tmp_path, database_url):
    """The service in process, on each kind of database."""
    with in_process(tmp_path, database_url) as running:
        yield running


@pytest.fixture
def bank(service):
    from tests.support.holdout import Bank

    return Bank(service)


@pytest.fixture
def shell(tmp_path):
    from tests.support.processes import Shell

    with closing(Shell(tmp_path)) as opened:
        yield opened


@pytest.fixture(scope="session")
def history(tmp_path_factory):
    """A backup of a service that has been used for everything, and the IDs of what is in it."""
    from types import SimpleNamespace

    from cldd_core.store import blobs
    from cldd_migrations import backup
    from tests.support.history import write_history

    folder = tmp_path_factory.mktemp("history")
    with in_process(folder, f"sqlite:///{folder / 'live'}") as live, pytest.MonkeyPatch.context() as patch:
        patch.setattr(blobs, "PART_BYTES", 5000)
        ids = write_history(live)
        backup.write(live.db, folder / "backup")
    return SimpleNamespace(file=folder / "backup", ids=ids)


def _restored(file, home, url):
    from cldd_core.store.database import Database
    from cldd_migrations import backup

    with closing(Database(url)) as db:
        backup.restore(file, db)
    return in_process(home, url)


@pytest.fixture
def used_service(history, tmp_path):
    """The service in process, on a SQLite copy of `history`."""
    with _restored(history.file, tmp_path, f"sqlite:///{tmp_path / 'test.sqlite'}") as running:
        yield running


@pytest.fixture
def any_used_service(history, tmp_path, database_url):
    with _restored(history.file, tmp_path, database_url) as running:
        yield running
