"""From a budget to each applicant's chance, and what the experiment should then cost and show."""

import numpy as np

from cldd_core.errors import BadInput
from cldd_core.experiments.drawing import chance, risk
from cldd_core.experiments.sequence import half_width, loans_to_decide
from cldd_core.experiments.spec import Design, Expected, Experiment, FrozenExperiment
from cldd_core.forecasts.spec import ForecastReport
from cldd_core.records.economics import Economics

LOANS_A_BUDGET_HOLDS = 20
FLOOR = 0.5
"""The least chance, as a share of the one that everybody would have under uniform funding."""


def freeze(spec: Experiment, forecast: ForecastReport | None) -> FrozenExperiment:
    from scipy.optimize import brentq

    cutoff, groups, rate, per_month = _swap_ins(spec, forecast)
    largest = min(spec.max_amount or spec.budget / LOANS_A_BUDGET_HOLDS, spec.budget)
    if len(fitting := [group for group in groups if group[1] <= largest]) < len(groups) / 2:
        detail = f"Most swap-ins ask for more than {largest:,.0f}, the most that one test loan may be."
        raise BadInput(detail, field="budget", remedy="Raise `budget`, or set `max_amount`.")
    pds = np.clip([pd for pd, _ in groups], 1e-6, 1 - 1e-6)
    multiple = float(
        np.exp(brentq(lambda log: np.mean([risk(pd, np.exp(log)) for pd in pds]) - rate, -40, 40))
    )
    eligible = per_month * spec.months * len(fitting) / len(groups)
    amount, risks = np.array([(size, risk(max(pd, 1e-6), multiple)) for pd, size in fitting]).T
    uniform = min(spec.budget / (eligible * amount.mean()), 1)
    economics = spec.economics or (forecast.request.economics if forecast else Economics())
    if not 0 < (limit := spec.max_bad_rate or economics.break_even) < 1:
        raise BadInput(
            "These economics have no break-even bad rate.", field="max_bad_rate", remedy="Give it."
        )

    def design_at(log_scale: float) -> Design:
        return Design(
            cutoff=cutoff,
            max_amount=largest,
            odds_multiple=multiple,
            scale=np.exp(log_scale),
            least_chance=max(round(FLOOR * uniform, 12), 1e-9) if uniform < 1 else 1,
            max_bad_rate=limit,
            economics=economics,
        )

    def chances(design: Design) -> list[float]:
        return [chance(design, pd, size) for pd, size in fitting]

    def overspend(log_scale: float) -> float:
        return float(eligible * np.mean(chances(design_at(log_scale)) * amount) - spec.budget)

    design = design_at(brentq(overspend, -60, 60) if overspend(-60) < 0 < overspend(60) else 0)
    share = np.array(chances(design))
    loans, lent, defaulted = (eligible * np.mean(share * each) for each in (1, amount, amount * risks))
    # Unequal chances make loans count for less than their number.
    effective, needed = eligible / np.mean(1 / share), loans_to_decide(rate, limit, spec.alpha)
    expected = Expected(
        eligible=eligible,
        loans=loans,
        lent=lent,
        bad_rate=rate,
        loss=economics.loss_given_default * defaulted,
        net_cost=-economics.profit(lent, defaulted),
        months=spec.months + spec.outcome_window_days / 30.44,
        precision=min(half_width(rate, effective, spec.alpha), 1),
        loans_to_decide=needed and round(needed * loans / effective),
    )
    return FrozenExperiment(spec=spec, design=design, expected=expected)


def _swap_ins(
    spec: Experiment, forecast: ForecastReport | None
) -> tuple[float, list[tuple[float, float]], float, float]:
    """The cutoff, the PD and amount of equal groups, their bad rate, and how many come in a month."""
    if forecast is None:
        assert spec.cutoff is not None
        assert spec.expected_bad_rate
        assert spec.typical_amount
        assert spec.eligible_per_month
        groups = [(min(spec.expected_bad_rate, spec.cutoff), spec.typical_amount)]
        return spec.cutoff, groups, spec.expected_bad_rate, spec.eligible_per_month
    focus, groups = forecast.focus, forecast.swap_in_profile
    if spec.cutoff is not None or focus.swap_in_rate is None:
        detail = (
            "The forecast sets the cutoff."
            if focus.swap_in_rate
            else "The forecast's headline has no swap-ins."
        )
        raise BadInput(
            detail, field="forecast_id", remedy="Forecast the approval rate that you mean to test."
        )
    if spec.typical_amount:
        mean = np.mean([amount for _, amount in groups])
        groups = [(pd, float(amount * spec.typical_amount / mean)) for pd, amount in groups]
    elif {amount for _, amount in groups} == {1}:
        raise BadInput("The forecast's book has no amounts.", field="typical_amount", remedy="Give it.")
    if not (per_month := spec.eligible_per_month or (forecast.months and focus.swap_in_n / forecast.months)):
        raise BadInput("The forecast's book has no dates.", field="eligible_per_month", remedy="Give it.")
    return focus.cutoff, groups, spec.expected_bad_rate or min(focus.swap_in_rate, 0.99), per_month
