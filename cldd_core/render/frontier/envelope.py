"""The envelope, and real decisions held against it."""

from collections.abc import Mapping

from cldd_core.frontier.envelope_spec import BOUNDED, AlarmRate, BatchCheck, Envelope, EnvelopeCheckReport
from cldd_core.render import words
from cldd_core.render.blocks import Bullets, Cell, Figure, Page, Section, Span, TableBlock, Tone
from cldd_core.render.frontier.curves import DIALS


def envelope_check(document: object) -> Page:
    report = EnvelopeCheckReport.model_validate(document)
    return Page(
        title="Envelope check",
        subject=report.book_id,
        verdict=f"These decisions are {'inside' if report.inside else 'outside'} the recipe's envelope",
        tone="pass" if report.inside else "fail",
        stamp="INSIDE" if report.inside else "OUTSIDE",
        boundary=words.sentences(resemblance(report), _reach(report.envelope)),
        standing="Advisory. At the gate, only the book that a standard names is checked.",
        next_step="Check each new batch of decisions in the same way."
        if report.inside
        else "Do not rely on that report for these applicants. Qualify the recipe on this book instead.",
        figures=[
            Figure(
                "Propensity AUC", words.number(report.dials["propensity_auc"], 2), "the book's own figure"
            ),
            Figure("Resembled severity", "above 1")
            if report.resembles.beyond_scale
            else Figure("Resembled severity", words.number(report.resembles.severity, 2), _range(report)),
            Figure("Envelope", words.severity(report.envelope.severity), "harshest severity that set it"),
            Figure("Applicants", words.count(report.rows), f"{words.percent(report.approval_rate)} funded"),
        ],
        sections=[
            batch_section(report, report.envelope),
            Section("How reliable the alarm is", "", [alarm_table({"All": report.envelope})]),
        ],
        assumptions=[("Envelope from", report.request.report_id), ("Applicants", report.book_id)],
        not_claimed=report.notes,
    )


def announcement(envelope: Envelope) -> str | None:
    hits, false = envelope.hits, envelope.false_alarms
    if envelope.limits is None or not hits.rounds:
        return None
    return (
        f"On draws kept aside, the dials announced {hits.fired} of {words.plural(hits.rounds, 'break')}, "
        f"and fired falsely in {false.fired} of {words.plural(false.rounds, 'sound round')}."
    )


def resemblance(check: BatchCheck) -> str:
    """The AUC is the book's own.

    The severity that it stands for depends on the worlds that were simulated.
    """
    auc = f"The lender's decisions can be predicted with an AUC of {check.dials['propensity_auc']:.2f}."
    reading = (
        "beyond severity 1"
        if check.resembles.beyond_scale
        else f"like severity {check.resembles.severity:.2f} ({_range(check)})"
    )
    return (
        f"{auc} In the worlds of this test that is {reading}. "
        "A report with other worlds gives the same AUC, and may give another severity."
    )


def batch_section(check: BatchCheck, envelope: Envelope) -> Section:
    def row(dial: str) -> list[str | Cell | Span]:
        side, name = BOUNDED[dial]
        value, limit = check.dials[dial], getattr(envelope.limits, name, None)
        tone: Tone = "fail" if any(reason.startswith(dial) for reason in check.reasons) else "plain"
        allowed = words.UNDEFINED if limit is None else f"{side} {words.number(limit)}"
        return [DIALS[dial], Cell(words.number(value), tone), allowed, Span(value, 0, value, limit, tone)]

    caption = "The upright mark is the limit. No dial counts while the decisions look like a coin flip."
    return Section(
        "The lender's real selection",
        f"{words.count(check.rows)} applicants in {check.book_id}, read with no outcome.",
        [
            TableBlock("Dials", caption, ["Dial", "Reading", "Envelope", ""], [row(dial) for dial in DIALS]),
            Bullets("Why it is outside", check.reasons),
        ],
    )


def alarm_table(envelopes: Mapping[str, Envelope]) -> TableBlock:
    def rate(alarm: AlarmRate) -> Cell:
        return Cell(words.percent(alarm.rate, 0), note=f"{alarm.fired} of {alarm.rounds}")

    def limits(envelope: Envelope) -> list[str]:
        return [words.number(getattr(envelope.limits, name, None)) for _, name in BOUNDED.values()]

    return TableBlock(
        "The envelope: the dials' range in which the recipe held",
        "Half the draws set the limits, and the other half test the alarm. With no limits it always fires.",
        [
            *("World", "Up to severity", "Propensity AUC at most", "Sample size ratio at least"),
            *("Low propensity at most", "Failures announced", "False alarms"),
        ],
        [
            [label, words.severity(each.severity), *limits(each), rate(each.hits), rate(each.false_alarms)]
            for label, each in envelopes.items()
        ],
    )


def _range(check: BatchCheck) -> str:
    return f"{check.resembles.low:.2f} to {check.resembles.high:.2f}"


def _reach(envelope: Envelope) -> str | None:
    if envelope.severity is None:
        return envelope.undefined
    return f"The envelope comes from rounds in which the recipe held, up to severity {envelope.severity:g}."
