"""Changing the database behind the service's back, and asking what verification finds."""

import sqlalchemy as sa


def tamper(service, *statements):
    """As the database's owner could, with triggers and foreign keys out of the way."""
    with service.db.read() as tx:
        if tx.dialect.name == "sqlite":
            tx.exec_driver_sql("PRAGMA foreign_keys = OFF")
            for name in tx.scalars(sa.text("SELECT name FROM sqlite_master WHERE type = 'trigger'")).all():
                tx.exec_driver_sql(f"DROP TRIGGER {name}")
        else:
            tx.exec_driver_sql("SET LOCAL session_replication_role = replica")
        for statement in statements:
            assert tx.execute(statement).rowcount
        tx.commit()


def stored(service, query):
    with service.db.read() as tx:
        return tx.execute(query).first()


def faults(user, **params):
    found = user.get("/v1/verification", params=params).json()
    assert found["ok"] == (not found["faults"])
    return " ".join(found["faults"])
