"""A handle on a report, usable as soon as its job is submitted."""

from __future__ import annotations

import html
import json
import sys
from functools import cached_property
from os import PathLike
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, Self

from cldd_core.client.connection import Connection
from cldd_core.client.tables import from_csv

if TYPE_CHECKING:
    import pandas as pd

    from cldd_core.records.job import Job

SEALED = "cldd_core.records.job:SealedReport"


class Report[Body]:
    """Reading any part of it waits until it is sealed, and raises `JobFailed` if it never will be."""

    def __init__(self, connection: Connection, report_id: str, body: str = SEALED) -> None:
        self.id = report_id
        self._connection, self._body, self._path = connection, body, f"/v1/reports/{report_id}"
        self._sealed = b""

    def wait(self, progress: bool = True) -> Self:
        """progress: Whether to show a bar on stderr."""
        from cldd_core.client.progress import progress_bar

        if not self._sealed:
            try:
                with progress_bar(self.id) as show:
                    self._sealed = self._connection.wait(
                        self.id, show if progress else lambda *_: None
                    ).content
            except KeyboardInterrupt:
                ways = f"`cldd report {self.id}` takes it up again, and `cldd cancel {self.id}` ends it"
                print(f"The job is not cancelled: {ways}.", file=sys.stderr)
                raise
        return self

    def sealed(self) -> bytes:
        """The bytes whose digest is in the ledger."""
        return self.wait()._sealed

    def json(self) -> dict[str, Any]:
        return json.loads(self.sealed())

    @cached_property
    def result(self) -> Body:
        """The fields of this kind of report, typed."""
        return resolve_name(self._body).model_validate(self.json(), extra="ignore")

    def rows(self) -> pd.DataFrame:
        return from_csv(self._part("rows.csv"))

    def save_csv(self, path: str | PathLike[str]) -> None:
        """path: The file to write the rows to."""
        Path(path).write_bytes(self._part("rows.csv"))

    def html(self, shareable: bool = False) -> str:
        """A self-contained page.

        shareable: Leave out what only validators may see.
        """
        return self._part("report.html", detail=False if shareable else None).decode()

    def save_html(self, path: str | PathLike[str], shareable: bool = False) -> None:
        """path, shareable: The file to write the page to, and as for `html`."""
        Path(path).write_text(self.html(shareable), encoding="utf-8")

    def cancel(self) -> Job:
        from cldd_core.records.job import Job

        return Job.model_validate(self._connection.post(f"{self._path}/cancel").json(), extra="ignore")

    def retry(self) -> Self:
        """Carry on after a failure or a cancellation, on the same draws and with no new charge."""
        self._connection.post(f"{self._path}/retry")
        return self

    def __repr__(self) -> str:
        return f"<Report {self.id}>"

    def _repr_html_(self) -> str:
        # In a frame, so that the page's styles and the notebook's leave each other alone.
        # It is the shareable page, since a notebook's outputs are saved and passed on.
        page, style = html.escape(self.html(shareable=True)), "width: 100%; height: 900px; border: 0"
        return f'<div><iframe sandbox srcdoc="{page}" style="{style}"></iframe></div>'

    def _part(self, name: str, **params: object) -> bytes:
        return self.wait()._connection.get(f"{self._path}/{name}", **params).content
