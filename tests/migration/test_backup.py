import stat
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from cldd_core.errors import BadInput, Conflict
from cldd_core.registry import audit
from cldd_core.registry.access import LOCAL_ADMIN
from cldd_core.settings import Settings
from cldd_core.store.database import Database, sqlite_url
from cldd_core.store.tables import metadata
from cldd_migrations import backup, schema
from tests.support.service import TINY_SWEEP, InProcessService, User


def contents(db):
    with db.read() as tx:
        return {t.name: tx.execute(t.select().order_by(*t.primary_key)).all() for t in metadata.sorted_tables}


def test_a_restored_service_has_every_row_and_finishes_the_job_that_was_running(any_used_service, tmp_path):
    original, file = any_used_service, tmp_path / "odd name?%41.backup"
    user = original.user()
    location = user.post("/v1/sweeps", json=TINY_SWEEP).headers["location"]
    original.runner.step()
    backup.write(original.db, file)
    assert stat.S_IMODE(file.stat().st_mode) == 0o600

    settings = Settings(home=tmp_path / "new home?%41", database_url=None, broker_url=None)
    with closing(Database(settings.resolved_database_url())) as db:
        backup.restore(file, db)
        assert contents(db) == contents(original.db)
    assert (settings.home / "cldd.sqlite").stat().st_size
    with closing(InProcessService(settings)) as restored:
        for service in (original, restored):
            service.work()
        assert (
            User(restored.http, user.token).get(f"{location}/rows.csv").content
            == user.get(f"{location}/rows.csv").content
        )


def test_a_backup_taken_during_writes_is_of_one_instant(any_used_service, tmp_path):
    user = any_used_service.user()
    with ThreadPoolExecutor(1) as pool:
        writing = pool.submit(lambda: [user.add("policies", {"name": n, "recipe": {}}) for n in range(40)])
        files = [tmp_path / f"backup-{number}" for number in range(3)]
        for file in files:
            backup.write(any_used_service.db, file)
        writing.result()
    for file in files:
        with backup.opened(file) as copy:
            assert audit.verify(copy, LOCAL_ADMIN).faults == []


def test_nothing_is_replaced_and_a_damaged_file_restores_nothing(service, history, tmp_path):
    with pytest.raises(Conflict, match="replaces nothing"):
        backup.restore(history.file, service.db)
    with pytest.raises(BadInput, match="replaces none"):
        backup.write(service.db, history.file)
    whole = history.file.read_bytes()
    with closing(Database(sqlite_url(tmp_path / "new"))) as db:
        for content in (b"", b"some other file" * 99, whole[: len(whole) // 2]):
            (tmp_path / "damaged").write_bytes(content)
            with pytest.raises(BadInput, match="not a backup"):
                backup.restore(tmp_path / "damaged", db)
        assert schema.revision(db) is None


def test_the_commands_move_a_database_to_postgres_with_its_head(used_service, postgres, shell):
    head = audit.verify(used_service.db, LOCAL_ADMIN).head
    shell.run("db", "backup", "copy", CLDD_DATABASE_URL=used_service.settings.database_url)
    restored = shell.run("db", "restore", "copy", CLDD_DATABASE_URL=postgres.new_database())
    assert restored.stdout == f"Restored, and intact.\nHead: {head.seq}:{head.hash}\n"
