"""HTTP calls to the service, with its problem documents raised as errors."""

import os
import random
import ssl
import time
from collections.abc import Callable
from typing import Any, Self

import httpx2 as httpx

from cldd_core import errors
from cldd_core.errors import BadInput, Busy, CLDDError, JobFailed, TooLarge, Unavailable

RETRY_PAUSES: tuple[float, ...] = (0.2, 0.5, 1.0, 2.0)
RESTART_PAUSES = RETRY_PAUSES + (2.0,) * 30
BUSY_SECONDS = 300
"""How long a request keeps asking for its turn."""
_CHECK_URL = "Check that CLDD_URL names the service, and that it is running."
_PASSING = {502, 503, 504}
_BY_STATUS = {kind.status: kind for kind in CLDDError.__subclasses__() if kind.__module__ == errors.__name__}


class Connection:
    def __init__(self, http: httpx.Client) -> None:
        self.http = http

    @classmethod
    def to(cls, url: str, token: str | None) -> Self:
        if not url.startswith(("http://", "https://")):
            remedy = "Write it as http://HOST:PORT or https://HOST."
            raise BadInput(f"{url!r} is not a web address.", field="CLDD_URL", remedy=remedy)
        headers = {"Authorization": f"Bearer {token.strip()}"} if token else {}
        # Loading certificates is a tenth of a short command. Plain HTTP gets a context that trusts none.
        verify = url.startswith("https://") or ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        timeout = httpx.Timeout(600, connect=5)
        return cls(httpx.Client(base_url=url, headers=headers, timeout=timeout, verify=verify))

    @classmethod
    def from_environment(cls) -> Self | None:
        url = os.environ.get("CLDD_URL")
        return cls.to(url, os.environ.get("CLDD_TOKEN")) if url else None

    def get(self, path: str, **params: Any) -> httpx.Response:
        return self._send("GET", path, params={k: v for k, v in params.items() if v is not None})

    def post(self, path: str, *, repeatable: bool = True, **content: Any) -> httpx.Response:
        """Most requests can be repeated safely, since the same content gives the same ID."""
        return self._send("POST", path, repeatable=repeatable, **content)

    def wait(self, report_id: str, on_progress: Callable[[int, int], None]) -> httpx.Response:
        """Poll until the report is sealed, through a restart of the service if need be."""
        path, pauses = f"/v1/reports/{report_id}", RETRY_PAUSES
        while (response := self._send("GET", path, pauses, params={"wait": 0.5})).status_code == 202:
            progress, pauses = response.json()["progress"], RESTART_PAUSES
            on_progress(progress["done"], progress["total"])
        return response

    def close(self) -> None:
        self.http.close()

    def _send(
        self,
        method: str,
        path: str,
        pauses: tuple[float, ...] = RETRY_PAUSES,
        repeatable: bool = True,
        **content: Any,
    ) -> httpx.Response:
        error: CLDDError
        for pause in (*pauses, None):
            try:
                response = self._in_turn(method, path, content)
            except httpx.TransportError as failure:
                detail = f"The service at {self.http.base_url} did not answer ({type(failure).__name__})."
                error = Unavailable(detail, remedy=_CHECK_URL, code="unreachable")
                # A request that never connected cannot have been carried out.
                again = repeatable or isinstance(failure, httpx.ConnectError)
            else:
                if response.is_success:
                    return response
                error, again = _error_from(response), repeatable and response.status_code in _PASSING
            if pause is None or not again:
                break
            time.sleep(pause)
        raise error

    def _in_turn(self, method: str, path: str, content: dict[str, Any]) -> httpx.Response:
        """A busy service has not begun the request, so any kind may be sent again."""
        waited = 0.0
        while True:
            response = self.http.request(method, path, **content)
            if response.status_code != 429 or _error_from(response).code != "busy" or waited >= BUSY_SECONDS:
                return response
            asked = response.headers.get("Retry-After", "")
            # Spread out, so that those who were refused together do not return together.
            pause = min(max(int(asked), 1) if asked.isdecimal() else 1, 60) * random.uniform(1, 1.5)
            time.sleep(pause)
            waited += pause


def _error_from(response: httpx.Response) -> CLDDError:
    if response.headers.get("content-type") != "application/problem+json":
        return _error_from_proxy(response)
    problem = response.json()
    failed = problem["code"] in ("job-failed", "job-cancelled")
    kind = JobFailed if failed else _BY_STATUS.get(response.status_code, CLDDError)
    error = kind(problem["detail"], remedy=problem["remedy"], field=problem["field"], code=problem["code"])
    error.status = response.status_code
    return error


def _error_from_proxy(response: httpx.Response) -> CLDDError:
    if response.status_code == 413:
        size = int(response.request.headers.get("Content-Length", 0)) / 2**20
        return TooLarge(
            f"A proxy in front of the service refused the request, of {size:,.1f} MiB, as too large.",
            field="file",
            remedy="Ask its operator to allow 513 MiB (in nginx, `client_max_body_size 513m`), "
            "or send the table as gzip or Parquet.",
        )
    detail = f"{response.url} answered {response.status_code} {response.reason_phrase}."
    if response.status_code == 429:
        return Busy(detail, remedy="Send it again later.")
    remedy = (
        f"Set CLDD_URL to where it points: {response.headers['Location']}"
        if response.has_redirect_location
        else _CHECK_URL
    )
    return Unavailable(detail, remedy=remedy, code="unreachable")
