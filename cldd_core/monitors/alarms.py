"""From a portfolio to its alarms, each with why and what to do."""

from collections.abc import Iterator, Sequence

from cldd_core.books.spelling import listed
from cldd_core.monitors import early_signs
from cldd_core.monitors.outcomes import Outcomes
from cldd_core.monitors.portfolio import Changes, Portfolio
from cldd_core.monitors.report import Alarm, RiskTest, Shift, Stability
from cldd_core.monitors.spec import Watch
from cldd_core.monitors.stability import stability

COULD_HIDE = 0.25
"""Missing loans matter once they are this share of the defaults expected: enough to hide a red."""
FEWEST_MISSING = 5


def alarms(watch: Watch, portfolio: Portfolio, changes: Changes) -> list[Alarm]:
    outcomes = Outcomes(watch, portfolio)
    return [
        *red_alarms(outcomes),
        *_early_signs(outcomes, portfolio),
        *_gaps(outcomes, changes),
        *_shifts(stability(watch.spec, portfolio)),
    ]


def red_alarms(outcomes: Outcomes) -> Iterator[Alarm]:
    if worst := _worst(outcomes.risk_tests()):
        yield Alarm(
            code="risk-above-pd",
            level="red",
            why=f"In {worst.name}, {_excess(worst, 'the PDs')} The tolerance is {worst.limit:g}.",
            remedy="Find where it comes from in the vintages and segments. Then recalibrate, tighten the "
            "cutoff or roll back.",
        )
    if worst := _worst(outcomes.swap_in_tests()):
        source = "the top of the forecast's range" if outcomes.watch.promise else "their PDs"
        yield Alarm(
            code="swap-in-risk",
            level="red",
            why=f"Among the {worst.name}, {_excess(worst, source)}",
            remedy="Move the cutoff back, and forecast again with these loans in the book.",
        )
    if lost := [test for test in outcomes.ranking_tests() if test.failed]:
        test = min(lost, key=lambda each: each.high)
        yield Alarm(
            code="ranking-lost",
            level="red",
            why=f"In {test.name}, the Gini is {test.gini:.2f} ({test.low:.2f} to {test.high:.2f}), "
            f"where the PDs implied {test.implied:.2f}.",
            remedy="Check that each input still reaches the model as it did in training. If so, retrain.",
        )


def _early_signs(outcomes: Outcomes, portfolio: Portfolio) -> Iterator[Alarm]:
    if (arrears := early_signs.early_arrears(outcomes, portfolio)) and arrears.failed:
        yield _amber(
            "early-arrears",
            f"{arrears.defaults:,} young loans are in arrears or in default, where earlier vintages at the "
            f"same age would have had {arrears.expected:,.0f}.",
            "Look at who was approved in the last few months. Defaults usually follow.",
        )
    segments = early_signs.segment_tests(outcomes, portfolio)
    if worst := _worst(segments):
        others = sum(test.failed for test in segments) - 1
        yield _amber(
            "segment-risk",
            f"In the segment {worst.name!r}, {_excess(worst, 'the PDs')}"
            + f" Other segments are beyond the tolerance too ({others})." * bool(others),
            "Review the policy for those applicants.",
        )


def _gaps(outcomes: Outcomes, changes: Changes) -> Iterator[Alarm]:
    if silent := early_signs.silence(outcomes):
        yield _amber(
            "outcomes-stopped",
            f"The files show {silent.defaults:,} defaults in {silent.name}, "
            f"where about {silent.expected:,.0f} were due.",
            "Check that outcomes still reach the extract. If they come late, set `reporting_lag_days`.",
        )
    watched = early_signs.watched(outcomes)
    matters = max(COULD_HIDE * (outcomes.risk[1] * outcomes.due) @ watched, FEWEST_MISSING)
    if (missing := [each.counts.unaccounted for each in outcomes.vintages] @ watched.astype(int)) >= matters:
        yield _amber(
            "loans-missing",
            f"{missing:,} loans have vanished from the files, or passed their window with no word. "
            "If they defaulted, the risk is well above what is shown.",
            "Send a row for each, with its outcome or as still open.",
        )
    if changes.withdrawn_defaults >= matters:
        yield _amber(
            "defaults-withdrawn",
            f"This file takes back {changes.withdrawn_defaults:,} defaults.",
            "Check that it is the latest extract. A loan that defaulted and then cured should stay bad.",
        )


def _shifts(found: Stability) -> Iterator[Alarm]:
    if found.scores and found.scores.moved:
        remedy = "See which inputs moved, and whether the applicants or the data changed."
        yield _amber("scores-moved", f"The PDs have a PSI of {_moved(found.scores)}", remedy)
    if moved := sorted((each for each in found.inputs if each.moved), key=lambda each: -each.psi):
        others = f" Also moved: {listed([each.name for each in moved[1:]])}." * (len(moved) > 1)
        yield _amber(
            "inputs-moved",
            f"The input {moved[0].name!r} has a CSI of {_moved(moved[0])}{others}",
            "Check the source of each. If the applicants have changed, check that the model covers them.",
        )
    if (approvals := found.approvals) and approvals.moved:
        yield _amber(
            "approval-rate-moved",
            f"The approval rate is {approvals.rate:.1%}, and was {approvals.reference_rate:.1%} at first.",
            "Check for a new cutoff, more overrides or a new channel.",
        )


def _amber(code: str, why: str, remedy: str) -> Alarm:
    return Alarm(code=code, level="amber", why=why, remedy=remedy)


def _worst(tests: Sequence[RiskTest]) -> RiskTest | None:
    return max((test for test in tests if test.failed), key=lambda test: test.low or 0, default=None)


def _excess(test: RiskTest, source: str) -> str:
    times = f": {test.ratio:.2f} times as many ({test.low:.2f} to {test.high:.2f})" if test.ratio else ""
    return (
        f"{test.defaults:,} loans have defaulted where {source} implied {test.expected:,.0f} by now{times}."
    )


def _moved(shift: Shift) -> str:
    return (
        f"{shift.psi:.2f}, over the limit of {shift.limit:.2f}: the share that is {shift.bin!r} "
        f"went from {shift.reference_share:.0%} to {shift.share:.0%}."
    )
