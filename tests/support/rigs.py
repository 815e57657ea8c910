"""The test's end of a rigged job. See `rigged/rigged_kind.py` for the worker's."""

import csv
import io
from pathlib import Path
from unittest import mock

import psutil

from cldd_core.kinds import KINDS
from cldd_core.registry import jobs
from cldd_core.registry.access import LOCAL_ADMIN
from tests.support.rigged.rigged_kind import RIGGED_UNIT, UNITS, Plan
from tests.support.servers import eventually

RIGGED_PATH = str(Path(__file__).with_name("rigged"))


class Rig:
    def __init__(self, db, folder, order):
        self.db, self.folder, self._order = db, folder, folder / order
        folder.mkdir(exist_ok=True)
        self._order.touch()
        (folder / "journal").touch()
        with mock.patch.dict(
            KINDS, rigged=KINDS["sweep"]._replace(job="tests.support.rigged.rigged_kind:RIGGED")
        ):
            self.id = jobs.explore(db, LOCAL_ADMIN, "rigged", Plan(folder=str(folder)), ()).report_id
        self.path = f"/v1/reports/{self.id}"

    @property
    def job(self):
        return jobs.get(self.db, LOCAL_ADMIN, self.id)

    def starts(self, position=RIGGED_UNIT):
        """The process ID behind each start of a unit."""
        lines = (line.split() for line in (self.folder / "journal").read_text().splitlines())
        return [int(pid) for unit, pid in lines if int(unit) == position]

    def caught(self, start=1):
        """The process that is inside the rigged unit, once that has started so many times."""
        eventually(lambda: len(self.starts()) >= start and self.job.progress.done >= RIGGED_UNIT)
        return psutil.Process(self.starts()[start - 1])

    def let_go(self):
        self._order.unlink(missing_ok=True)

    def rows(self, user):
        sealed = user.get(self.path, params={"wait": 60})
        assert sealed.status_code == 200, sealed.text
        return list(csv.DictReader(io.StringIO(user.get(f"{self.path}/rows.csv").text)))

    def ends_as_if_undisturbed(self, user):
        self.let_go()
        assert [int(row["square"]) for row in self.rows(user)] == [n * n for n in range(UNITS)]
        assert [len(self.starts(finished)) for finished in range(RIGGED_UNIT)] == [1] * RIGGED_UNIT
        assert self.actions(user).count("report.sealed") == self.actions(user).count("rigged.submitted") == 1

    def actions(self, user):
        entries = user.get("/v1/ledger", params={"subject": self.id}).json()["entries"]
        return [entry["action"] for entry in entries]
