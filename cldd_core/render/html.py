"""From sealed bytes to a page, and from a page to one HTML file."""

import base64
import hashlib
import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from importlib.resources import files
from pkgutil import resolve_name

from jinja2 import BaseLoader, ChoiceLoader, Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from cldd_core.canonical import digest
from cldd_core.errors import Tampered
from cldd_core.render import layout, words
from cldd_core.render.blocks import Chart, Page
from cldd_core.specs.report import Report

# Named rather than imported, as the kinds of job are. Each takes the report, and its detail if there is one.
PAGES = {
    "sweep": "frontier:sweep",
    "qualification": "frontier:qualification",
    "envelope-check": "envelope:envelope_check",
    "evaluation": "evaluation:evaluation",
    "threshold": "threshold:threshold",
    "counterfactual": "counterfactual:counterfactual",
    "feedback": "feedback:feedback",
    "surface": "surface:surface",
    "maturity": "maturity:maturity",
    "fidelity": "fidelity:fidelity",
}

STYLESHEET = files(__package__).joinpath("templates/report.css").read_text("utf-8")
_STYLE_HASH = base64.b64encode(hashlib.sha256(STYLESHEET.encode()).digest()).decode()
CONTENT_POLICY = f"default-src 'none'; style-src 'sha256-{_STYLE_HASH}'; img-src data:"


@dataclass(frozen=True)
class Sheet:
    """A page with the seal that it was made from."""

    page: Page
    report: Report
    digest: str


def sheet(sealed: bytes, detail: bytes | None = None) -> Sheet:
    report = Report.model_validate_json(sealed)
    if detail and digest(detail) != json.loads(sealed).get("detail_digest"):
        raise Tampered.of(f"The detail of {report.id}")
    documents = [own_fields(document) for document in (sealed, detail) if document]
    describe: Callable[..., Page] = resolve_name(f"cldd_core.render.kinds.{PAGES[report.kind]}")
    return Sheet(describe(*documents), report, digest(sealed))


def report_html(sealed: bytes, detail: bytes | None = None) -> str:
    """A sealed report as one file, with no scripts and no outside assets."""
    return _TEMPLATES.get_template("report.html").render(
        sheet=sheet(sealed, detail), stylesheet=Markup(STYLESHEET), policy=CONTENT_POLICY
    )


def templates(*loaders: BaseLoader) -> Environment:
    """The report's templates, for use alone or beside a site's own."""
    environment = Environment(
        loader=ChoiceLoader([*loaders, PackageLoader("cldd_core.render")]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.globals |= {"words": words, "layout": layout, "draw": _draw}
    environment.filters["form"] = lambda block: type(block).__name__
    environment.filters["prose"] = _prose
    return environment


def own_fields(sealed: bytes) -> dict[str, object]:
    """A document without what sealing added, as its kind's own type reads it."""
    added = (Report.model_fields.keys() - {"request", "seeds"}) | {"detail_digest", "salt"}
    return {key: value for key, value in json.loads(sealed).items() if key not in added}


def _prose(text: str) -> Markup:
    """Escaped text, with what stands in backticks set as code."""
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(text))))


def _draw(chart: Chart, name: str) -> list[Markup]:
    # Imported here so that a process that draws no chart does not wait for matplotlib.
    from cldd_core.render.drawing import draw

    return draw(chart, name)


_TEMPLATES = templates()
