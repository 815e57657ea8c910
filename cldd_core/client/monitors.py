"""Watching live models."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from datetime import date, datetime
from typing import TYPE_CHECKING, Any

from httpx2 import Response

from cldd_core.client.calls import Calls, Ref, in_path
from cldd_core.client.report import Report
from cldd_core.client.tables import TableSource

if TYPE_CHECKING:
    from cldd_core.monitors.report import MonitorReport
    from cldd_core.monitors.spec import StoredMonitor

_MONITOR = "monitors.spec:StoredMonitor"


class MonitorCalls(Calls):
    def add_monitor(self, **spec: Any) -> StoredMonitor:
        """Start watching a live model.

        spec: The keys of the monitor's spec.
        """
        return self._read(_MONITOR, self._post("/v1/monitors", spec))

    def update_monitor(
        self, monitor: Ref, table: TableSource, as_of: date | str, **options: Any
    ) -> Report[MonitorReport]:
        """Send applications and outcomes. Sending them again gives the same report.

        monitor: The monitor.
        table: New rows, changed rows or the whole book.
        as_of: The day of the extract.
        options: How to read this file, such as `date_order`, if not as the monitor says.
        """
        return self._report(self._upload(_at(monitor, "/updates"), table, {**options, "as_of": _day(as_of)}))

    def send_batch(
        self, monitor: Ref, rows: Sequence[Mapping[str, Any]], as_of: date | str
    ) -> Report[MonitorReport]:
        """An update of a few rows, with no file.

        monitor, as_of: As for `update_monitor`.
        rows: Each maps the names of columns to values.
        """
        return self._report(self._post(_at(monitor, "/batches"), {"rows": rows, "as_of": _day(as_of)}))

    def monitor(self, monitor: Ref, as_of: date | str | None = None) -> StoredMonitor:
        """A monitor's status, and the IDs of its reports.

        monitor: The monitor.
        as_of: An earlier day on which to see it.
        """
        return self._get(_MONITOR, _at(monitor), as_of=_day(as_of))

    def monitors(self) -> list[StoredMonitor]:
        return self._get(_MONITOR, "/v1/monitors")

    def clear_monitor(self, monitor: Ref, reason: str, until: date | str | None = None) -> StoredMonitor:
        """Lift `hold:monitoring`. For validators.

        monitor: The monitor that turned red.
        reason: For the ledger.
        until: Red updates dated up to this day do not hold the policy again.
        """
        return self._read(
            _MONITOR, self._post(_at(monitor, "/clear"), {"reason": reason, "until": _day(until)})
        )

    def retire_monitor(self, monitor: Ref, reason: str) -> StoredMonitor:
        """Stop watching for good. For validators.

        monitor: The monitor.
        reason: For the ledger.
        """
        return self._read(_MONITOR, self._post(_at(monitor, "/retire"), {"reason": reason}))

    def _report(self, started: Response) -> Report[MonitorReport]:
        return Report(self.connection, started.json()["report_id"], "cldd_core.monitors.report:MonitorReport")


def _at(monitor: Ref, part: str = "") -> str:
    return f"/v1/monitors/{in_path(monitor)}{part}"


def _day(given: date | str | None) -> str | None:
    return None if given is None else str(given.date() if isinstance(given, datetime) else given)
