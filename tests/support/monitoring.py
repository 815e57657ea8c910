"""Monitors in the service, and a webhook's receiver on loopback."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

from benchmarks.monitoring.lenders import SPEC, extract, lend, month_end
from tests.support.holdout import as_file, ok

# Sound for fifteen months, and then five times as risky.
BOOK = lend(22, 150, seed=0, risk=lambda month: 5 if month >= 15 else 1)
GREEN_MONTH, RED_MONTH = 14, 21


def add_monitor(user, **spec):
    return user.add("monitors", SPEC | spec)["id"]


def send(user, monitor, month, table=None):
    file = as_file(extract(BOOK, month) if table is None else table)
    return user.post(f"/v1/monitors/{monitor}/updates", data={"as_of": str(month_end(month))}, files=file)


def update(service, user, monitor, month, table=None):
    """Returns the report."""
    report_id = ok(send(user, monitor, month, table))["report_id"]
    service.work()
    return ok(user.get(f"/v1/reports/{report_id}"))


@contextmanager
def receiver(answers=()):
    """It gives these statuses in turn, and then 204."""
    statuses, seen = iter(answers), SimpleNamespace(requests=[], taken=[])

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body, status = self.rfile.read(int(self.headers["Content-Length"])), next(statuses, 204)
            seen.requests.append(SimpleNamespace(path=self.path, headers=self.headers, body=body))
            if status == 204:
                seen.taken.append(json.loads(body))
            self.send_response(status)
            self.send_header("Location", "/elsewhere")
            self.end_headers()

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        thread = threading.Thread(target=server.serve_forever, args=(0.02,))
        thread.start()
        seen.url = f"http://127.0.0.1:{server.server_port}/hook"
        try:
            yield seen
        finally:
            server.shutdown()
            thread.join()
