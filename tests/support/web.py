"""Reading pages without a browser."""

import html
import re

from starlette.testclient import TestClient


def signed_in(service, user):
    visitor = TestClient(service.app)
    assert visitor.post("/sign-in", data={"token": user.token}).url.path == "/policies"
    return visitor


def text_of(response):
    """What a reader sees, with folded parts unfolded."""
    body = response.text.partition("<body>")[2]
    return " ".join(html.unescape(re.sub(r"<[^>]+>", " ", body)).split())
