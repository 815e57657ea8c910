"""The report of one update. It reads only that day's totals, so any earlier day's can be rebuilt."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from cldd_core.jobs import Cell, Findings, Inputs, JobKind, Whole
from cldd_core.monitors import early_signs
from cldd_core.monitors.outcomes import Outcomes, pooled_gini, sums
from cldd_core.monitors.portfolio import Counts, Portfolio
from cldd_core.monitors.report import (
    Calibration,
    CurvePoint,
    MonitorReport,
    SwapIns,
    Timing,
    UpdatePlan,
    VintageFigures,
    status_of,
)
from cldd_core.monitors.stability import FEWEST_ROWS, reference_scores, stability
from cldd_core.monitors.timing import MONTH
from cldd_core.stats.validation import GRADE_EDGES, psi

NO_CURVE = (
    "Too few defaults are in mature vintages to show when defaults come. Until then the expected defaults "
    "are upper bounds, so only a large excess can turn it red. Older loans in a file supply the curve."
)
NO_REFERENCE = "There are not yet enough applications, in two different months, to compare scores."
LIMITS = (
    "It sees only the files. A default that is reported as good, or a loan that was never sent, "
    "is not counted."
)


def run(plan: UpdatePlan, _: Whole, inputs: Inputs) -> MonitorReport:
    watch, portfolio = plan.request.watch, Portfolio.from_bytes(inputs.blob(plan.portfolio))
    outcomes, shifts = Outcomes(watch, portfolio), stability(watch.spec, portfolio)
    curve, vintages = outcomes.development.curve, list(_vintages(outcomes))
    month_ends = curve.due[MONTH - 1 :: MONTH][: watch.spec.outcome_window_days // 30 + 2]
    return MonitorReport(
        request=plan.request,
        status=status_of(plan.alarms),
        alarms=plan.alarms,
        as_of=plan.request.as_of,
        loans=Counts.total(each.counts for each in vintages),
        changes=plan.changes,
        timing=Timing(learned=curve.learned, defaults=curve.defaults, due=month_ends.tolist()),
        calibration=outcomes.so_far("all vintages", outcomes.risk, outcomes.live).calibration(),
        risk_tests=[*outcomes.risk_tests(), *outcomes.swap_in_tests()],
        ranking_tests=list(outcomes.ranking_tests()),
        early_arrears=early_signs.early_arrears(outcomes, portfolio),
        stability=shifts,
        grades=[each for each in _grades(outcomes) if each.loans],
        segments=early_signs.segment_tests(outcomes, portfolio),
        swap_ins=_swap_ins(outcomes),
        vintages=vintages,
        notes=[*plan.notes, *[NO_CURVE] * (not curve.learned), *[NO_REFERENCE] * (not shifts.scores), LIMITS],
    )


def assemble(plan: UpdatePlan, results: Sequence[MonitorReport], inputs: Inputs) -> Findings[MonitorReport]:
    return Findings(results[0], [_row(each) for each in results[0].vintages])


def _vintages(outcomes: Outcomes) -> Iterator[VintageFigures]:
    spec, development = outcomes.watch.spec, outcomes.development
    reference, places = reference_scores(outcomes.vintages), np.arange(len(outcomes.vintages))
    for place in np.flatnonzero(outcomes.live).tolist():
        vintage = outcomes.vintages[place]
        counts, loans, name = vintage.counts, vintage.risk.loans, f"{vintage.month:%Y-%m}"
        comparable = min(sum(vintage.scores), sum(reference)) >= FEWEST_ROWS
        yield VintageFigures(
            month=vintage.month,
            mature=development.mature[place],
            counts=counts,
            mean_pd=vintage.risk.pd / loans if loans else None,
            due=outcomes.due[place],
            calibration=outcomes.so_far(name, outcomes.risk, places == place).calibration(),
            bad_rate=counts.bad / loans if loans and not counts.open + counts.vanished else None,
            gini=pooled_gini(name, [vintage]),
            psi=psi(vintage.scores, reference)[0] if comparable else None,
            approval_rate=counts.funded / counts.applications if spec.columns.funded else None,
            overrides=vintage.overrides,
            amount=vintage.amount,
            bad_amount=vintage.bad_amount,
            arrears={month: each.loans / loans for month, each in vintage.arrears.items() if loans},
            curve=list(_curve(outcomes, place)) if loans and development.dated[place] else [],
        )


def _curve(outcomes: Outcomes, place: int) -> Iterator[CurvePoint]:
    """At each month end that the vintage has reached."""
    development, risk = outcomes.development, outcomes.vintages[place].risk
    last = min(int(development.ages[place]), MONTH * (outcomes.watch.spec.outcome_window_days // 30 + 2) - 1)
    so_far = development.defaults[place].cumsum()
    for month, age in enumerate(range(MONTH - 1, last + 1, MONTH)):
        due = development.curve.due[development.on_curve(np.array(age))[place]]
        yield CurvePoint(
            months_on_book=month, bad_rate=so_far[age] / risk.loans, implied=due * risk.pd / risk.loans
        )


def _grades(outcomes: Outcomes) -> Iterator[Calibration]:
    for grade, (low, high) in enumerate(pairwise(GRADE_EDGES)):
        totals = sums([each.grades[grade] for each in outcomes.vintages])
        name = f"{100 * low:g}% to {100 * high:g}%"
        yield outcomes.so_far(name, totals, early_signs.watched(outcomes)).calibration()


def _swap_ins(outcomes: Outcomes) -> SwapIns | None:
    loans, pd, bad = outcomes.swap_ins * outcomes.live
    if not loans.sum():
        return None
    # With a PD of 1 for every loan, the ratio to what is due is the whole window's default rate.
    rate = outcomes.so_far("", np.array([loans, loans, bad]), outcomes.live).calibration()
    projected, low, high = (
        None if each is None else min(each, 1) for each in (rate.ratio, rate.low, rate.high)
    )
    return SwapIns(
        calibration=outcomes.so_far("swap-ins", outcomes.swap_ins, outcomes.live).calibration(),
        mean_pd=pd.sum() / loans.sum(),
        projected=projected,
        low=low,
        high=high if outcomes.development.curve.learned else None,
        promise=outcomes.watch.promise,
    )


def _row(vintage: VintageFigures) -> dict[str, Cell]:
    calibration, gini, overrides = vintage.calibration, vintage.gini, vintage.overrides
    return {
        "vintage": calibration.name,
        **dict(vintage.counts),
        **vintage.model_dump(include={"mature", "mean_pd", "due", "bad_rate", "psi", "approval_rate"}),
        **vintage.model_dump(include={"amount", "bad_amount"}),
        "expected": calibration.expected,
        "ratio": calibration.ratio,
        "ratio_low": calibration.low,
        "ratio_high": calibration.high,
        "gini": gini.gini if gini else None,
        "gini_low": gini.low if gini else None,
        "gini_high": gini.high if gini else None,
        "gini_implied": gini.implied if gini else None,
        "funded_above_cutoff": overrides.funded_above if overrides else None,
        "declined_within_cutoff": overrides.declined_within if overrides else None,
    }


MONITOR = JobKind(UpdatePlan, Whole, MonitorReport, lambda plan, inputs: [Whole()], run, assemble)
