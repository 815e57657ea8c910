"""A recipe's swap-ins at a realistic selection."""

from collections.abc import Sequence

from cldd_core.frontier.report import FrontierReport
from cldd_core.render import words
from cldd_core.render.blocks import Bullets, Cell, Figure, Row, Section, Span, TableBlock, Tone
from cldd_core.render.fairness import fairness_sections
from cldd_core.swap_ins.report import OWN, AtLender, Result, SwapIns

TONES: dict[Result, Tone] = {"pass": "pass", "fail": "fail", "undecided": "caution"}
SAID = {"pass": "holds", "fail": "fails", "undecided": "too little data"}


def lender_sections(report: FrontierReport) -> list[Section]:
    if not (found := report.at_lenders):
        return []

    def name(each: AtLender) -> str:
        lender = "your own decisions" if each.lender == OWN else f"{each.lender} lender"
        return f"{lender} in {report.worlds[each.world].label}" if len(report.worlds) > 1 else lender

    compared = len({each.lever for each in found}) > 1
    rows: list[Row] = [
        [
            Cell(name(each), note=each.lever if compared else ""),
            Cell(SAID[each.result], TONES[each.result]),
            f"{words.percent(each.lender_rate, 0)} to {words.percent(each.approval_rate, 0)}",
            *_prices(each.swap_ins, TONES[each.result]),
        ]
        for each in found
    ]
    checks = [
        finding.text if len(found) == 1 else f"{name(each).capitalize()}, {each.lever}: {finding.text}"
        for each in found
        for finding in each.findings
        if finding.result != "pass" or len(found) == 1
    ]
    hints = [
        f"It holds with the `incumbent-score` lever, at a multiple of {each.would_hold.multiple:g}."
        for each in found
        if each.would_hold
    ]
    columns = ["Selection", "Result", "Approved", "Swap-ins", "Priced at", "Bad rate", ""]
    return [
        Section(
            "At a realistic selection",
            "Swap-ins are the declined applicants whom the challenger would approve. "
            "Their bad rate is forecast "
            "for your own decisions, and known for a simulated lender's.",
            [TableBlock("", "", columns, rows, labels=2), Bullets("Checks", [*checks, *hints])],
        ),
        *fairness_sections(found[0].fairness if compared else [a for each in found for a in each.fairness]),
    ]


def _prices(moved: SwapIns | None, tone: Tone) -> Row:
    if not moved:
        return [words.UNDEFINED] * 3 + [""]
    return [
        words.count(moved.n),
        words.percent(moved.mean_pd),
        Cell(words.percent(moved.rate), note=words.interval(moved.low, moved.high, words.percent)),
        Span(moved.rate, moved.low, moved.high, moved.mean_pd, tone),
    ]


def lender_figures(found: Sequence[AtLender]) -> list[Figure]:
    """Those of the lender whose swap-ins are the most underpriced."""
    priced = [(each.swap_ins, each) for each in found if each.swap_ins]
    if not priced:
        return []
    moved, worst = max(priced, key=lambda pair: pair[0].rate / max(pair[0].mean_pd, 1e-9))
    where = "of your declines" if worst.lender == OWN else f"at the {worst.lender} lender"
    missed: Result = next((each.result for each in worst.findings if each.check == "swap-ins"), "pass")
    return [
        Figure(
            "Approval rate",
            words.percent(worst.approval_rate, 0),
            f"the lender's is {words.percent(worst.lender_rate, 0)}",
        ),
        Figure("Newly approved", words.count(moved.n), where),
        Figure("Priced at", words.percent(moved.mean_pd), "their mean PD"),
        Figure(
            "Expected bad rate",
            words.percent(moved.rate),
            words.interval(moved.low, moved.high, words.percent),
            "plain" if missed == "pass" else TONES[missed],
        ),
    ]


def plain_limits(found: Sequence[AtLender]) -> list[str]:
    if any(each.lender == OWN for each in found):
        reach = (
            "The bad rate of newly approved applicants is a forecast. Only lending to some would measure it."
        )
    elif found:
        reach = "The approval decisions were simulated. A book with its declines would test your real ones."
    else:
        reach = (
            "The approval decisions were simulated, and real credit policies are often far more selective."
        )
    return [
        "It tests the way in which the model is built. A trained model is tested apart, on a holdout.",
        reach,
        "It is about applicants like those tested. Who applies may change, and so may the economy.",
    ]
