"""A report from the moment that it is asked for."""

import html
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, Self, TypeVar

from cldd_core.client.tables import from_csv
from cldd_core.connection import Connection
from cldd_core.progress import progress_bar
from cldd_core.specs.base import Spec
from cldd_core.specs.job import Job

if TYPE_CHECKING:
    import pandas as pd

Body = TypeVar("Body", bound=Spec, covariant=True)


class Report(Generic[Body]):
    """Reading any part of it waits until it is sealed, and raises `JobFailed` if it never will be."""

    def __init__(self, connection: Connection, report_id: str, body: type[Body]) -> None:
        self.id = report_id
        self._connection, self._body, self._path = connection, body, f"/v1/reports/{report_id}"
        self._sealed: dict[str, Any] | None = None

    def wait(self, progress: bool = True) -> Self:
        if self._sealed is None:
            with progress_bar(self.id) as show:
                self._sealed = self._connection.wait(self.id, show if progress else lambda *_: None).json()
        return self

    def json(self) -> dict[str, Any]:
        """The whole sealed document."""
        return self.wait()._sealed or {}

    @cached_property
    def result(self) -> Body:
        """The fields of this kind of report, typed."""
        return self._body.model_validate(self.json(), extra="ignore")

    def rows(self) -> "pd.DataFrame":
        return from_csv(self._part("rows.csv"))

    def html(self, shareable: bool = False) -> str:
        """A self-contained page. `shareable` leaves out what only validators may see."""
        return self._part("report.html", detail=False if shareable else None).decode()

    def save_html(self, path: str | PathLike[str], shareable: bool = False) -> None:
        Path(path).write_text(self.html(shareable), encoding="utf-8")

    def cancel(self) -> Job:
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
