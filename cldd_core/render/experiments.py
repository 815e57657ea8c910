"""Test lending: its plan, and the page of a readout."""

from cldd_core.experiments.spec import FrozenExperiment, ReadoutReport
from cldd_core.render import words
from cldd_core.render.blocks import Facts, Figure, Page, Section, TableBlock, Tone

VERDICTS: dict[str, tuple[str, Tone]] = {
    "expand": ("Expand: the swap-ins' bad rate is under {}", "pass"),
    "stop": ("Stop: the swap-ins' bad rate is over {}", "fail"),
    "continue": ("Continue: it is too soon to say whether the swap-ins' bad rate is under {}", "caution"),
}


def plan_facts(frozen: FrozenExperiment) -> Facts:
    spec, design, expected = frozen.spec, frozen.design, frozen.expected
    enough = f"about {expected.loans_to_decide:,} loans" if expected.loans_to_decide else "no number of loans"
    return [
        ("Question", f"Is the swap-ins' bad rate under {words.percent(design.max_bad_rate)}?"),
        (
            "Eligible",
            f"declines with a PD up to {design.cutoff:.4g} who ask for at most "
            f"{words.amount(design.max_amount)}",
        ),
        (
            "Chance of a loan",
            f"{words.percent(expected.loans / expected.eligible)} on average, "
            f"and at least {words.percent(design.least_chance)}",
        ),
        (
            "Expected loans",
            f"{words.count(expected.loans)}, for {words.amount(expected.lent)} of a budget of "
            f"{words.amount(spec.budget)}",
        ),
        (
            "Expected loss",
            f"{words.amount(expected.loss)}, at a bad rate of {words.percent(expected.bad_rate)}",
        ),
        ("Expected net cost", words.amount(expected.net_cost)),
        ("Months", f"{expected.months:.0f} until the last outcome"),
        (
            "Precision",
            f"within {100 * expected.precision:.1f} points; at that bad rate, {enough} would decide",
        ),
    ]


def readout(document: object) -> Page:
    report = ReadoutReport.model_validate(document)
    frozen, (verdict, tone) = report.experiment, VERDICTS[report.decision]
    span = words.interval(report.low, report.high, words.percent)
    counts = [
        [kind.replace("_", " ").capitalize(), words.count(count)] for kind, count in report.mature.items()
    ]
    more = report.loans_needed and (
        f"It should take about {report.loans_needed:,} more mature loans, "
        f"and {words.number(report.months_needed, 0)} months."
    )
    return Page(
        title="Readout",
        subject=frozen.spec.name,
        verdict=verdict.format(words.percent(frozen.design.max_bad_rate)),
        tone=tone,
        stamp=report.decision.upper(),
        boundary=words.sentences(
            f"With outcomes up to {report.as_of}, their bad rate lies within {span}."
            if report.as_of
            else "No outcomes have been sent.",
            more or None,
        ),
        standing=(
            f"It is right {words.limit(1 - frozen.spec.alpha)} of the time, "
            f"however often you look and whenever you stop."
        ),
        figures=[
            Figure(
                "Bad rate", words.percent(report.rate), f"{span}; priced at {words.percent(report.mean_pd)}"
            ),
            Figure(
                "Test loans",
                words.count(report.progress.funded),
                f"{words.amount(report.progress.spent)} of the budget",
            ),
            Figure("Gross loss", words.amount(report.gross_loss), "on mature loans"),
            Figure("Net cost", words.amount(report.net_cost), "after what good loans earned"),
        ],
        sections=[
            Section(
                "The test loans",
                "Only loans whose outcome window has closed are counted, "
                "each in inverse proportion to its chance.",
                [
                    TableBlock(
                        "", "", ["", "Loans"], [*counts, ["Window still open", words.count(report.immature)]]
                    )
                ],
            )
        ],
        assumptions=plan_facts(frozen),
        not_claimed=report.notes,
    )
