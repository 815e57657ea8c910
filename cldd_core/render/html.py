"""A report's page as one HTML file."""

import base64
import hashlib
import re
from collections.abc import Mapping
from importlib.resources import files

from jinja2 import BaseLoader, ChoiceLoader, Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from cldd_core.render import layout, words
from cldd_core.render.blocks import Chart
from cldd_core.render.sheet import sheet

STYLESHEET = files(__package__).joinpath("templates/report.css").read_text("utf-8")
_STYLE_HASH = base64.b64encode(hashlib.sha256(STYLESHEET.encode()).digest()).decode()
CONTENT_POLICY = f"default-src 'none'; style-src 'sha256-{_STYLE_HASH}'; img-src data:"


def report_html(sealed: bytes, detail: bytes | None = None, names: Mapping[str, str] | None = None) -> str:
    """A sealed report as one file, with no scripts and no outside assets. Without `names` it shows IDs."""
    return _TEMPLATES.get_template("report.html").render(
        sheet=sheet(sealed, detail, names), stylesheet=Markup(STYLESHEET), policy=CONTENT_POLICY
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
    environment.tests["digest"] = lambda text: text.startswith("sha256:")
    environment.filters["prose"] = _prose
    return environment


def _prose(text: str) -> Markup:
    """Escaped text, with what stands in backticks set as code."""
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(text))))


def _draw(chart: Chart, name: str) -> list[Markup]:
    # Imported here so that a process that draws no chart does not wait for matplotlib.
    from cldd_core.render.drawing import draw

    return draw(chart, name)


_TEMPLATES = templates()
