import hashlib
import stat

import pytest
import sqlalchemy as sa

from cldd_core.registry import tokens
from cldd_core.store.tables import metadata
from cldd_service.cli.operate import _write_first_token
from tests.support.servers import eventually
from tests.support.service import User


def issued(service, **changes):
    token = service.user("admin").add("tokens", {"role": "developer", "team": "cards", **changes})
    return token["id"], User(service.http, token["token"])


def test_only_a_tokens_hash_is_stored_and_the_hash_opens_nothing(service):
    _, user = issued(service)
    with service.db.read() as tx:
        stored = repr([tx.execute(sa.select(table)).all() for table in metadata.sorted_tables])
    hashed = f"sha256:{hashlib.sha256(user.token.encode()).hexdigest()}"
    assert hashed in stored
    assert user.token not in stored + service.user("admin").get("/v1/tokens").text
    assert User(service.http, hashed).get("/v1/jobs").status_code == 401


def test_a_token_stops_working_when_it_is_revoked_or_expires(any_service):
    token_id, user = issued(any_service)
    assert user.get("/v1/jobs").status_code == 200
    any_service.user("admin").post(f"/v1/tokens/{token_id}/revoke")
    refused = user.get("/v1/jobs")
    assert (refused.status_code, refused.headers["www-authenticate"]) == (401, "Bearer")

    _, brief = issued(any_service, expires_in_days=0.05 / 86_400)
    assert eventually(lambda: brief.get("/v1/jobs").json() == refused.json(), seconds=5)


def test_a_first_token_that_could_not_be_written_down_does_not_count(service):
    def full_disk(_):
        raise OSError("No space left on device")

    with pytest.raises(OSError, match="No space"):
        tokens.issue_first(service.db, full_disk)
    path = service.settings.home / "admin-token"
    path.write_text("left over from another database")
    path.chmod(0o644)

    for _ in range(2):
        _write_first_token(service.settings)

    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    (only,) = User(service.http, path.read_text().strip()).get("/v1/tokens").json()
    assert (only["role"], only["expires_at"]) == ("admin", None)
