"""Retries and certificates, against a real server that misbehaves on cue."""

import ssl
import subprocess
import threading
from contextlib import closing
from http.server import BaseHTTPRequestHandler, HTTPServer

import httpx2 as httpx
import pytest

from cldd_core.client import connection
from cldd_core.client.connection import Connection
from cldd_core.errors import Unavailable


@pytest.fixture
def flaky(monkeypatch):
    """Drops the first request after reading it, answers the second 503, and then works."""
    monkeypatch.setattr(connection.time, "sleep", lambda _: None)
    bodies = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            bodies.append(self.rfile.read(int(self.headers["Content-Length"])))
            if len(bodies) > 1:
                self.send_response(503 if len(bodies) == 2 else 200)
                self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        with closing(Connection.to(f"http://127.0.0.1:{server.server_port}", "token")) as opened:
            yield opened, bodies
        server.shutdown()


def test_an_upload_is_sent_again_whole(flaky, tmp_path):
    service, bodies = flaky
    (tmp_path / "book").write_bytes(b"every row")
    with (tmp_path / "book").open("rb") as file:
        assert service.post("/v1/books", files={"file": file}).is_success
    assert [b"every row" in body for body in bodies] == [True] * 3


def test_a_request_that_may_have_been_carried_out_is_not_repeated(flaky):
    service, bodies = flaky
    with pytest.raises(Unavailable):
        service.post("/v1/promotions", json={}, repeatable=False)
    assert len(bodies) == 1


def test_https_needs_a_certificate_that_is_trusted(tmp_path, monkeypatch):
    key, certificate = tmp_path / "key", tmp_path / "certificate"
    make = "openssl req -x509 -newkey ed25519 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*make.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)

    def status(server):
        threading.Thread(target=server.handle_request).start()
        with closing(Connection.to(f"https://127.0.0.1:{server.server_port}", "token")) as service:
            return service.http.get("/").status_code

    with HTTPServer(("127.0.0.1", 0), BaseHTTPRequestHandler) as server:
        server.socket = tls.wrap_socket(server.socket, server_side=True)
        with pytest.raises(httpx.ConnectError, match="CERTIFICATE_VERIFY_FAILED"):
            status(server)
        monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
        assert status(server) == 501  # it answered, though it has no pages
