"""The validation report as HTML and as PDF, from the same blocks."""

from markupsafe import Markup

from cldd_core.render import words
from cldd_core.render.html import CONTENT_POLICY, STYLESHEET, templates
from cldd_core.render.validation.chapters import chapters
from cldd_core.render.validation.dossier import Dossier
from cldd_core.render.validation.summary import summary

_TEMPLATES = templates()


def _restriction(dossier: Dossier) -> str:
    secret = dossier.holdout and dossier.frame and dossier.frame.status == "blind"
    return (
        "Do not pass this to the model team: it holds results from the loans kept back for testing."
        if secret
        else ""
    )


def _made(dossier: Dossier) -> str:
    return f"Made {words.moment(dossier.made_at)} for {dossier.made_for}"


def as_html(dossier: Dossier) -> str:
    return _TEMPLATES.get_template("validation.html").render(
        front=summary(dossier),
        chapters=chapters(dossier),
        made=_made(dossier),
        restricted=_restriction(dossier),
        stylesheet=Markup(STYLESHEET),
        policy=CONTENT_POLICY,
    )


def as_pdf(dossier: Dossier) -> bytes:
    from cldd_core.render.validation.paper import Paper  # slow to import

    front = summary(dossier)
    paper = Paper(f"Validation report: {front.name}", _made(dossier))
    paper.paragraph(_restriction(dossier), tone="caution")
    paper.banner("Validation report", front.name, front.decision, front.tone)
    for text in front.why:
        paper.paragraph(text, size=12)
    paper.figures(front.figures)
    paper.heading("The model")
    paper.facts(front.facts)
    paper.heading("Limits")
    paper.bullets(front.limits)
    paper.heading("Next step")
    paper.paragraph(front.next_step, size=12)
    paper.add_page()
    for chapter in chapters(dossier):
        paper.section(chapter)
    return bytes(paper.output())
