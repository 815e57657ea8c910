"""Write this release's upgrade fixture: `python -m tests.migration.keep_release`.

Run it when a version is released, and commit both files. Never rewrite those of an earlier version.
"""

import gzip
import json
import tempfile
from contextlib import closing
from pathlib import Path

from cldd_core import __version__
from cldd_core.canonical import digest
from cldd_core.settings import Settings
from cldd_migrations import backup
from tests.support.history import TEAM, write_history
from tests.support.holdout import ok
from tests.support.service import TINY_SWEEP, InProcessService

RELEASES = Path(__file__).with_name("releases")


def answers(user):
    """What must read the same for ever: the records, each report's bytes, and each answer of the gate."""
    listed = {
        name: ok(user.get(f"/v1/{name}"))
        for name in ("books", "policies", "standards", "frames", "promotions")
    }
    sealed = [job["report_id"] for job in ok(user.get("/v1/jobs")) if job["state"] == "sealed"]
    gate = {
        f"{policy['id']} {standard['name']}": user.gate(policy["id"], standard["name"])
        for policy in listed["policies"]
        for standard in listed["standards"]
    }
    return {
        **{name: sorted(record["id"] for record in records) for name, records in listed.items()},
        "reports": {report: digest(user.get(f"/v1/reports/{report}").content) for report in sealed},
        "gate": {
            question: {key: answer[key] for key in ("eligible", "reasons", "reports", "evidence")}
            for question, answer in gate.items()
        },
    }


def main():
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        with closing(InProcessService(Settings(home=folder, database_url=None, broker_url=None))) as service:
            ids, validator = write_history(service), service.user("validator", "risk")
            unfinished = service.user(team=TEAM).add("sweeps", TINY_SWEEP)["report_id"]
            service.runner.step()
            expected = {"answers": answers(validator), "ids": ids, "unfinished": unfinished}
            expected["head"] = "{seq}:{hash}".format(**ok(validator.get("/v1/verification"))["head"])
            backup.write(service.db, folder / "backup")
        (RELEASES / f"{__version__}.sqlite.gz").write_bytes(gzip.compress((folder / "backup").read_bytes()))
    (RELEASES / f"{__version__}.json").write_text(json.dumps(expected, indent=2) + "\n")


if __name__ == "__main__":
    main()
