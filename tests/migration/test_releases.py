"""A database written by each release opens whole in this one. `keep_release.py` writes them."""

import gzip
import json
from contextlib import closing

import pytest

from cldd_core import __version__
from cldd_core.gate import packet
from cldd_core.settings import Settings
from cldd_core.store.database import Database
from cldd_migrations import backup, schema
from tests.migration.keep_release import RELEASES, answers
from tests.support.history import TEAM
from tests.support.holdout import ok
from tests.support.servers import eventually
from tests.support.service import SOUND, InProcessService

VERSIONS = sorted({__version__, *(file.stem for file in RELEASES.glob("*.json"))})


@pytest.mark.parametrize("version", VERSIONS)
def test_a_released_database_gives_the_same_answers_and_finishes_its_job(version, database_url, tmp_path):
    expected, file = json.loads((RELEASES / f"{version}.json").read_text()), tmp_path / "test.sqlite"
    file.write_bytes(gzip.decompress((RELEASES / f"{version}.sqlite.gz").read_bytes()))
    with closing(Database(database_url)) as db:
        if db.engine.dialect.name == "sqlite":  # the file itself, upgraded in place
            schema.upgrade(db)
        else:
            backup.restore(file, db)

    settings = Settings(home=tmp_path, database_url=database_url, broker_url=None, lease_seconds=0.5)
    with closing(InProcessService(settings)) as service:
        validator = service.user("validator", "risk")
        assert ok(validator.get("/v1/verification", params={"head": expected["head"]}))["faults"] == []
        found = answers(validator)
        for question, answer in expected["answers"]["gate"].items():
            if "frontier" in answer["evidence"]:  # it was not qualified at a realistic selection
                now = found["gate"][question]
                assert "costs no attempt" in " ".join(validator.gate(*question.split())["explanations"])
                assert (now["eligible"], "hold:no-report" in now["reasons"]) == (False, True)
                assert now["reports"] == answer["reports"][1:]
                found["gate"][question] = answer
            elif question.endswith(" release"):  # its frame pins the first metric revision
                assert found["gate"][question] == answer | {
                    "reasons": ["hold:metric-revision", *answer["reasons"]]
                }
                found["gate"][question] = answer
        assert found == expected["answers"]
        promotion = ok(validator.get("/v1/promotions/live"))[0]
        file = validator.get(f"/v1/promotions/{promotion['id']}/packet").content
        assert packet.verify(file, promotion["packet_digest"]).faults == []
        assert validator.get(f"/v1/reports/{expected['ids']['evaluation_id']}/report.html").is_success
        assert {answer["eligible"] for answer in expected["answers"]["gate"].values()} == {True, False}

        policy, again = service.user(team=TEAM).qualify(SOUND, name="the same recipe")
        assert again.json()["report_id"] != expected["ids"]["report_id"]
        submitted = ok(validator.get("/v1/ledger", params={"subject": again.json()["report_id"]}))["entries"][
            0
        ]
        assert submitted["facts"]["free"]
        eventually(
            lambda: (
                service.work() or validator.get(f"/v1/reports/{expected['unfinished']}").status_code == 200
            )
        )
        assert validator.gate(policy)["reports"] == [again.json()["report_id"]]
        assert ok(validator.get("/v1/verification"))["faults"] == []
