"""Large content, and a database that has no room."""

import random
from contextlib import contextmanager

import pytest
import sqlalchemy as sa

from cldd_core.errors import Tampered
from cldd_core.store import blobs, ledger, queue
from tests.support.service import TINY_SWEEP
from tests.support.synthetic import add_book, as_csv, loans


@pytest.mark.parametrize(("size", "staged"), [(0, 0), (10, 1), (11, 0), (45, 2)])
def test_content_comes_back_whole_however_many_parts_it_has(service, monkeypatch, size, staged):
    monkeypatch.setattr(blobs, "PART_BYTES", 10)
    content = random.Random(size).randbytes(size)
    for _ in range(staged):
        blobs.stage(service.db, content)
    with ledger.locked(service.db) as tx:
        key = blobs.put(tx, content)
        assert (blobs.put(tx, content), blobs.get(tx, key)) == (key, content)
        tx.execute(sa.insert(blobs.blob_parts).values(digest=key, start=999, content=b"!"))
        with pytest.raises(Tampered):
            blobs.get(tx, key)


@contextmanager
def no_room(db):
    """SQLite is really held to its size. Postgres is made to raise what it raises on a full disk."""
    if db.engine.dialect.name == "sqlite":

        def cap(connection, *_):
            connection.execute("PRAGMA max_page_count = 1")  # which leaves it at the present size

        sa.event.listen(db.engine, "checkout", cap)
        yield
        sa.event.remove(db.engine, "checkout", cap)
        db.engine.dispose()
        return
    with db.write() as tx:
        tx.exec_driver_sql(
            "CREATE FUNCTION no_room() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE disk_full; END $$;"
            "CREATE TRIGGER no_room BEFORE INSERT ON ledger EXECUTE FUNCTION no_room()"
        )
    yield
    with db.write() as tx:
        tx.exec_driver_sql("DROP TRIGGER no_room ON ledger")


def test_a_full_database_says_so_stores_nothing_and_still_answers_reads(any_service):
    admin = any_service.user("admin")
    with no_room(any_service.db):
        file = {"file": as_csv(loans(0, 1500))}
        refused = admin.post("/v1/books", data={"outcome": "status", "bad": "bad", "id": "loan"}, files=file)
        assert (refused.status_code, refused.json()["code"]) == (507, "disk-full")
        assert admin.get("/v1/books").json() == []
    add_book(admin)
    assert admin.get("/v1/verification").json()["ok"]


def test_a_result_that_the_database_refuses_fails_the_job_instead_of_looping(any_service, monkeypatch):
    user = any_service.user()
    location = user.post("/v1/sweeps", json=TINY_SWEEP).headers["location"]
    monkeypatch.setattr(queue, "commit", lambda tx, *_: tx.exec_driver_sql("SELECT no_such_column"))
    any_service.work()
    assert user.get(location).json()["code"] == "job-failed"
