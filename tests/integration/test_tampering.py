"""Changes made straight in the database: refused while the triggers stand, and found when they do not."""

import pytest
import sqlalchemy as sa

from cldd_core.canonical import digest
from cldd_core.store import tables
from tests.support.tampering import faults, stored, tamper

# Every other table, whoever adds it, must be append-only.
WORKING_STATE = {"alembic_version", "tokens", "jobs", "units", "runtimes", "ledger_head"}
WORKING_STATE |= {"webhook_cursor", "webhook_messages", "webhook_eligible", "shared_work", "sessions"}
# No digest of the secret is published, and a lost reader is only recorded once more.
NOT_IN_THE_LEDGER = {"service_secret", "gate_readers"}


def evidence_tables(service):
    found = sa.MetaData()
    found.reflect(service.db.engine)
    return [table for table in found.sorted_tables if table.name not in WORKING_STATE]


def changes(table, dialect):
    name, key = table.name, ", ".join(table.primary_key.columns.keys())
    last = f'"{table.columns.keys()[-1]}"'
    yield f"UPDATE {name} SET {last} = {last}"
    yield f"DELETE FROM {name}"
    if dialect == "sqlite":
        yield f"REPLACE INTO {name} SELECT * FROM {name}"
    else:
        yield f"TRUNCATE {name} CASCADE"
        yield f"INSERT INTO {name} TABLE {name} ON CONFLICT ({key}) DO UPDATE SET {last} = excluded.{last}"


def test_the_database_refuses_to_change_any_evidence(any_used_service):
    db = any_used_service.db
    for table in evidence_tables(any_used_service):
        assert tables.metadata.tables[table.name].info == tables.APPEND_ONLY
        with db.read() as tx:
            assert tx.execute(table.select()).first(), f"The history leaves no row in {table.name}"
        for statement in changes(table, db.engine.dialect.name):
            with pytest.raises(sa.exc.DBAPIError, match="is append-only"), db.write() as tx:
                tx.exec_driver_sql(statement)


def test_a_forged_pass_is_found_and_the_gate_stays_shut(any_used_service, history):
    service, policy, reports = any_used_service, history.ids["held_policy_id"], tables.reports
    validator = service.user("validator")
    (report_id,) = validator.gate(policy)["reports"]
    body = stored(service, reports.select().where(reports.c.id == report_id)).body
    forged = body.replace(b'"passed":false', b'"passed":true')
    assert (faults(validator), forged == body) == ("", False)

    tamper(service, reports.update().where(reports.c.id == report_id).values(body=forged))
    assert report_id in faults(validator)
    assert validator.get(f"/v1/reports/{report_id}").json()["code"] == "evidence-altered"
    assert validator.gate(policy)["reasons"] == ["hold:no-report"]

    # A forger who also mends the report's ledger entry and its hash breaks the chain instead.
    ledger = tables.ledger
    entry = stored(
        service, ledger.select().where(ledger.c.subject == report_id, ledger.c.action == "report.sealed")
    )
    mended = entry.body.replace(digest(body).encode(), digest(forged).encode())
    tamper(service, ledger.update().where(ledger.c.seq == entry.seq).values(body=mended, hash=digest(mended)))
    assert "does not follow" in faults(validator)


def test_an_edited_or_removed_ledger_entry_is_found(any_used_service):
    validator, ledger = any_used_service.user("validator"), tables.ledger
    tamper(
        any_used_service,
        ledger.update().where(ledger.c.seq == 2).values(body=b"{}"),
        ledger.update().where(ledger.c.seq == 3).values(team="someone else"),
        ledger.delete().where(ledger.c.seq == 5),
    )
    for expected in ("entry 2 was edited", "entry 3 was edited", "entries 5 to 5 are missing"):
        assert expected in faults(validator)


def test_a_cut_tail_is_found_given_a_head_kept_elsewhere(any_used_service):
    service, ledger = any_used_service, tables.ledger
    validator = service.user("validator")
    before = validator.get("/v1/verification").json()["head"]
    service.user()
    kept = "{seq}:{hash}".format(**validator.get("/v1/verification").json()["head"])
    assert faults(validator, head=kept) == ""

    tamper(service, ledger.delete().where(ledger.c.seq > before["seq"]))
    assert "tail was cut" in faults(validator)
    tamper(service, tables.ledger_head.update().values(before))
    assert faults(validator) == ""
    assert "tail was cut" in faults(validator, head=kept)


def test_verification_finds_a_change_to_any_stored_bytes_and_the_loss_of_any_row(used_service):
    validator, unnoticed = used_service.user("validator"), []
    for table in evidence_tables(used_service):
        if table.name in NOT_IN_THE_LEDGER:
            continue
        row = stored(used_service, table.select())._asdict()
        same = [column == row[column.name] for column in table.primary_key]
        edits = {
            f"{table.name}.{name}": table.update().where(*same).values({name: value + b" "})
            for name, value in row.items()
            if isinstance(value, bytes)
        }
        for name, edit in {**edits, f"a row of {table.name}": table.delete().where(*same)}.items():
            tamper(used_service, edit)
            if not faults(validator):
                unnoticed.append(name)
            tamper(used_service, table.insert().prefix_with("OR REPLACE").values(row))
    assert (unnoticed, faults(validator)) == ([], "")


def test_an_attempt_moved_out_of_its_window_and_a_book_given_to_another_team_are_found(
    any_used_service, history
):
    backdated = tables.attempts.update().values(created_at=tables.attempts.c.created_at - 31 * 86_400)
    tamper(any_used_service, backdated, tables.books.update().values(team="outsiders"))
    found = faults(any_used_service.user("validator"))
    assert f"The attempt that {history.ids['report_id']} spent" in found
    assert history.ids["book_id"] in found


def test_the_command_exits_1_on_altered_evidence(used_service, shell):
    tamper(used_service, tables.reports.update().values(rows_csv=b""))
    assert (
        "ALTERED"
        in shell.run("verify", status=1, CLDD_DATABASE_URL=used_service.settings.database_url).stdout
    )
