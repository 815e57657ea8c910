"""The service's secret, which keys its qualification seeds and its digests of labels."""

import sqlalchemy as sa

from cldd_core.store.tables import service_secret


def read_secret(tx: sa.Connection) -> bytes:
    secret: bytes = tx.execute(sa.select(service_secret.c.secret)).scalar_one()
    return secret
