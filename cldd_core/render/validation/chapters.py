"""What follows the first page. Every chapter is there, and says so if it has nothing to show."""

from collections.abc import Sequence

from cldd_core.render import forecasts, words
from cldd_core.render.blocks import Block, Bullets, Cell, Figure, Figures, Section, TableBlock
from cldd_core.render.fairness import fairness_sections
from cldd_core.render.frontier.boundary import statement
from cldd_core.render.frontier.lenders import lender_sections
from cldd_core.render.frontier.sections import hold_grid
from cldd_core.render.validation.dossier import Dossier

_REPORTED = "That rests on the first table. The frontier, in the last, is shown for information."
_WITHHELD = "The figures come from outcomes that are kept secret, so only validators see them."


def chapters(dossier: Dossier) -> list[Section]:
    answer = dossier.gate
    reasons = [f"{code}: {text}" for code, text in zip(answer.reasons, answer.explanations, strict=True)]
    return [
        Section(
            "The decision in detail",
            f"Under the standard “{answer.standard}”, the gate answers {answer.decision}.",
            [Bullets("Why it is held", reasons), Bullets("What the answer does not cover", answer.notes)],
        ),
        *(chapter(dossier) for chapter in (_data, _frontier, _holdout, _champion, _forecast, _fair_lending)),
        *(chapter(dossier) for chapter in (_monitoring, _findings, _sign_offs, _digests)),
    ]


def _table(columns: list[str], rows: Sequence[Sequence[str | Cell]], labels: int = 1) -> list[Block]:
    return [TableBlock("", "", columns, rows, labels)] if rows else []


def _data(dossier: Dossier) -> Section:
    rows = [
        [book.id, *map(words.count, (book.rows, book.funded, book.bad, book.unresolved, len(book.features)))]
        for book in dossier.books
    ]
    aside = [
        f"{c.name} was set aside. {c.set_aside}"
        for book in dossier.books
        for c in book.columns
        if c.set_aside
    ]
    notes = [*aside[:10], *(note for book in dossier.books for note in book.notes)]
    blocks = _table(["Book", "Applications", "Loans", "Bad", "Open", "Inputs"], rows)
    return Section(
        "Data",
        "" if rows else "No book that you may see was used.",
        [*blocks, Bullets("How it was read", notes)],
    )


def _frontier(dossier: Dossier) -> Section:
    title = "The method under selection: the frontier"
    if not (report := dossier.qualification):
        return Section(title, "There is no qualification to show.", [])
    trial = report.request.requirement
    trial = trial.model_copy(update={"replicates": report.replicates_run or trial.replicates})
    deciding = not report.at_lenders or any(map(trial.frontier_decides, trial.worlds))
    at_lenders = [block for section in lender_sections(report)[:1] for block in section.blocks]
    lead = (
        f"The method {'qualifies' if report.passed else 'does not qualify'}. "
        f"{statement(report.worlds) if deciding else _REPORTED}"
    )
    return Section(title, lead, [*at_lenders, hold_grid(report.worlds, trial)])


def _holdout(dossier: Dossier) -> Section:
    title = "The trained model on the holdout"
    if not dossier.holdout_verdict:
        return Section(title, "There is no evaluation to show.", [])
    lead = "It passed." if dossier.holdout_verdict == "pass" else "It did not pass."
    if not (found := dossier.holdout):
        return Section(title, f"{lead} {_WITHHELD}", [])
    gini, loans = found.battery.gini, found.risk.labelled
    figures = [
        Figure("Approved loans", words.count(loans.loans), f"{loans.bad:,} counted as bad"),
        Figure(
            "Bad rate, at most", words.percent(found.risk.upper), f"limit {words.limit(found.risk.max_risk)}"
        ),
        Figure("Gini", words.number(gini.value, 2), words.interval(gini.low, gini.high)),
    ]
    checks: list[list[str | Cell]] = [
        [
            each.name,
            Cell("met", "pass") if each.passed else Cell("missed", "fail"),
            words.amount(each.value),
            words.amount(each.limit),
        ]
        for each in found.checks
    ]
    return Section(
        title, lead, [Figures(figures), *_table(["Criterion", "Result", "Value", "Limit"], checks, 2)]
    )


def _champion(dossier: Dossier) -> Section:
    title = "Comparison with the champion"
    rows: list[list[str | Cell]] = [
        [
            paired.incumbent,
            name.replace("_", " "),
            *map(words.amount, (each.challenger, each.incumbent)),
            Cell(
                words.amount(each.difference.value),
                note=words.interval(each.difference.low, each.difference.high, words.amount),
            ),
        ]
        for paired in (dossier.holdout.paired if dossier.holdout else [])
        for name, each in paired.differences.items()
    ]
    if rows:
        return Section(
            title,
            "On the same holdout, with 95% intervals.",
            _table(["Against", "Figure", "Challenger", "Champion", "Difference"], rows, 2),
        )
    hidden = dossier.holdout_verdict and not dossier.holdout
    return Section(title, _WITHHELD if hidden else "They were not compared on a holdout.", [])


def _forecast(dossier: Dossier) -> Section:
    if not (report := dossier.forecast):
        return Section("Forecast", "None was made. `cldd forecast --policy` makes one.", [])
    blocks: list[Block] = [
        Figures(forecasts.figures(report)),
        forecasts.strategy_curve(report),
        Bullets("Assumptions", report.notes),
    ]
    return Section("Forecast", f"{forecasts.headline(report)}.", blocks)


def _fair_lending(dossier: Dossier) -> Section:
    qualified = [
        a
        for each in (dossier.qualification.at_lenders if dossier.qualification else [])
        for a in each.fairness
    ]
    absent = Section(
        "Fair lending", "Not measured: that takes a book with declines and a protected attribute.", []
    )
    return next(
        iter(fairness_sections((dossier.forecast and dossier.forecast.fairness) or qualified)), absent
    )


def _monitoring(dossier: Dossier) -> Section:
    rows = [[each.name, each.as_of, each.status, " ".join(each.alarms)] for each in dossier.monitors]
    return Section(
        "Monitoring",
        "" if rows else "No monitor has reported on it.",
        _table(["Monitor", "As of", "Status", "Alarms"], rows, 4),
    )


def _findings(dossier: Dossier) -> Section:
    rows = [[f"{each.at:%F}", each.by, each.severity, each.text] for each in dossier.review.findings]
    return Section(
        "Findings", "" if rows else "None was recorded.", _table(["Day", "By", "Weight", "Finding"], rows, 4)
    )


def _sign_offs(dossier: Dossier) -> Section:
    review = dossier.review
    rows: list[list[str | Cell]] = [
        [
            f"{each.at:%F}",
            each.by,
            Cell(each.decision, note=each.status),
            Cell(each.comment, note=" ".join(f"Condition: {text}" for text in each.conditions)),
        ]
        for each in review.sign_offs
    ]
    lead = f"Approvals that stand: {review.approvals}. Needed: {review.approvals_needed}."
    return Section("Sign-offs", lead, _table(["Day", "By", "Decision", "Comment"], rows, 4))


def _digests(dossier: Dossier) -> Section:
    lead = "This document is drawn from sealed evidence. `cldd verify` checks these against the ledger."
    return Section(
        "Digests", lead, _table(["Of", "Digest"], [list(each) for each in dossier.digests.items()], 2)
    )
