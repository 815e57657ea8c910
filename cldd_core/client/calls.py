"""The base of all client calls. Response types are given by name, and imported only when needed."""

import json
from collections.abc import Callable, Mapping
from contextlib import nullcontext
from functools import cache
from pkgutil import resolve_name
from typing import Any, Protocol, Self
from urllib.parse import quote

from httpx2 import Response

from cldd_core.client.connection import Connection
from cldd_core.client.report import SEALED, Report
from cldd_core.client.tables import TableSource, as_file
from cldd_core.errors import BadInput
from cldd_core.kinds import REQUESTS


class Stored(Protocol):
    @property
    def id(self) -> str: ...


Ref = Stored | str


class Calls:
    def __init__(self, connection: Connection, on_close: Callable[[], object] | None = None) -> None:
        self.connection = connection
        self.close = on_close or connection.close

    @classmethod
    def at(cls, url: str, token: str) -> Self:
        """A client of a running service.

        url: Its address, as http://HOST:PORT or https://HOST.
        token: A bearer token from `cldd token create`.
        """
        return cls(Connection.to(url, token))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def start(self, name: str, request: Mapping[str, Any], result: str = SEALED) -> Report[Any]:
        """Start any kind of job.

        name: The request's name, such as "sweep" or "study".
        request: The keys of its spec.
        result: The type of the report's `result`, as "module:Class".
        """
        started = self._post(f"/v1/{REQUESTS[name].path}", request)
        return Report(self.connection, started.json()["report_id"], result)

    def report(self, report: Ref) -> Report[Any]:
        """A report that was asked for earlier.

        report: Its ID.
        """
        return Report(self.connection, in_path(report))

    def _read(self, kind: str, response: Response) -> Any:
        """Parse a response, ignoring fields added by a later release of the service."""
        return _adapter(kind).validate_json(response.content, extra="ignore")

    def _get(self, kind: str, path: str, /, **query: object) -> Any:
        return self._read(kind, self.connection.get(path, **query))

    def _post(self, path: str, body: object = None, repeatable: bool = True) -> Response:
        headers = {"Content-Type": "application/json"}
        return self.connection.post(path, content=as_json(body), headers=headers, repeatable=repeatable)

    def _upload(self, path: str, table: TableSource | None, form: Mapping[str, object]) -> Response:
        with nullcontext() if table is None else as_file(table) as file:
            return self.connection.post(path, data=form, files=None if file is None else {"file": file})


def id_of(resource: Ref) -> str:
    return resource if isinstance(resource, str) else resource.id


def in_path(resource: Ref) -> str:
    return quote(id_of(resource), safe="")


def as_json(body: object) -> str:
    def plain(value: object) -> object:
        from cldd_core.canonical import canonical_bytes

        return json.loads(canonical_bytes(value))

    try:
        return json.dumps(body, default=plain, allow_nan=False)
    except (ValueError, TypeError) as error:
        remedy = "Use finite numbers, text, lists and mappings."
        raise BadInput(f"The request cannot be written as JSON: {error}.", remedy=remedy) from None


@cache
def _adapter(kind: str) -> Any:
    """Build a parser for one response of this type, or a list of them."""
    from pydantic import TypeAdapter

    one = resolve_name(f"cldd_core.{kind}")
    return TypeAdapter(one | list[one])  # type: ignore[valid-type]
