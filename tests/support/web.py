"""Reading pages without a browser."""

import html
import re
from collections import defaultdict
from html.parser import HTMLParser

from starlette.testclient import TestClient

from cldd_service import web


def page_routes():
    """Such as "GET /books/{book_id}"."""
    routes = (route for pages in web.PAGES for route in pages.router.routes)
    return [f"{method} {route.path}" for route in routes for method in sorted(route.methods)]


def signed_in(service, user):
    visitor = TestClient(service.app)
    assert visitor.post("/sign-in", data={"token": user.token}).url.path == "/policies"
    return visitor


def text_of(response):
    """What a reader sees, with folded parts unfolded."""
    body = response.text.partition("<body>")[2]
    return " ".join(html.unescape(re.sub(r"<[^>]+>", " ", body)).split())


class _Controls(HTMLParser):
    def __init__(self):
        super().__init__()
        self.values, self._name, self._in_text = defaultdict(list), None, False

    def handle_starttag(self, tag, attributes):
        given = dict(attributes)
        if tag == "input" and given["type"] != "file" and (given["type"] != "checkbox" or "checked" in given):
            self.values[given["name"]].append(given.get("value", "on"))
        elif tag == "option" and "selected" in given:
            self.values[self._name].append(given["value"])
        elif tag in ("select", "textarea"):
            self._name, self._in_text = given["name"], tag == "textarea"

    def handle_data(self, data):
        if self._in_text:
            self.values[self._name].append(data)

    def handle_endtag(self, tag):
        self._in_text = False


def form_of(response):
    """What a browser with no script would send from a page as it stands."""
    controls = _Controls()
    controls.feed(response.text.partition("<main")[2])
    return dict(controls.values)
