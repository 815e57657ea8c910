"""One candidate against a frame's criteria."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from cldd_core.holdout import conditions, sizing
from cldd_core.holdout.decisions import Decisions
from cldd_core.holdout.frame import Frame
from cldd_core.holdout.labels import Standing
from cldd_core.holdout.maturity import BLANK
from cldd_core.holdout.risk import Loans, accepted_risk, bound
from cldd_core.specs import reasons
from cldd_core.specs.evaluation_detail import Check, Paired, Risk, Settlement, SliceResult
from cldd_core.specs.manifest import Criteria, Manifest, SliceCriterion
from cldd_core.stats.arrays import Index

USUAL_SWAP_IN_MULTIPLE = 2.0


@dataclass(frozen=True)
class Judgement:
    checks: list[Check]
    risk: Risk
    review_share: float
    settlement: Settlement | None
    slices: list[SliceResult]


def judge(frame: Frame, manifest: Manifest, known: Standing, decided: Decisions, alpha: float) -> Judgement:
    """Every check is at the full alpha: a pass needs them all, so a false one needs no correction."""
    criteria, accepted, weight = manifest.criteria, decided.accepted, frame.weights
    if_drawn = np.zeros(len(frame))
    if manifest.review_plan and frame.reviewed is not None:
        by_hand = decided.reviewed & (frame.reviewed == 1)
        if_drawn = decided.reviewed * weight / manifest.review_plan.rate
        accepted, weight = accepted | by_hand, np.where(by_hand, if_drawn, weight)
    loans = Loans(
        frame.entity_codes,
        weight,
        frame.approved,
        frame.explored,
        known.resolved,
        known.bad,
        frame.explore_probability,
    )

    def risk_among(rows: Index, limit: float) -> Risk:
        population, heaviest = float(frame.weights[rows].sum()), float(if_drawn[rows].max(initial=0))
        return accepted_risk(
            loans, rows[accepted[rows]], population, alpha, limit, manifest.stress_multiple, heaviest
        )

    risk = risk_among(np.arange(len(frame)), criteria.max_risk)
    review_share = float(np.average(decided.reviewed, weights=frame.weights))
    checks = [
        *_risk_checks("", risk, criteria, reasons.SELECTIVE_RISK, reasons.COVERAGE),
        _at_most("review share", review_share, criteria.max_review_share, reasons.COVERAGE),
    ]
    slices = []
    for criterion in criteria.slices:
        for value, rows in _slices(frame, criterion):
            own = risk_among(rows, criterion.max_risk or criteria.max_risk)
            name = f"{criterion.column} = {value}: "
            made = _risk_checks(name, own, criterion, reasons.MINORITY_QUALITY, reasons.MINORITY_QUALITY)
            passed = all(check.passed for check in made)
            slices.append(
                SliceResult(column=criterion.column, value=value, rows=len(rows), risk=own, passed=passed)
            )
            checks += made

    settlement = None
    if risk.unlabelled_swap_ins:
        halved = bound(loans, np.flatnonzero(accepted & frame.approved), alpha / 2, criteria.max_risk).upper
        multiple = manifest.stress_multiple or USUAL_SWAP_IN_MULTIPLE
        loss = _swap_in_amount(frame, np.flatnonzero(accepted)) * manifest.economics.loss_given_default
        settlement = sizing.settle(risk, halved, alpha, multiple, loss)
    return Judgement(checks, risk, review_share, settlement, slices)


def paired_checks(comparisons: list[Paired], criteria: Criteria) -> Iterator[Check]:
    for paired in comparisons:
        if auc := paired.differences.get("auc"):
            name = f"AUC gain on {paired.incumbent}"
            gap, reason = auc.difference, reasons.WORSE_THAN_INCUMBENT
            if criteria.max_auc_loss is None:
                yield _at_least(f"{name}, upper limit", gap.high, 0, reason)
            else:
                yield _at_least(f"{name}, lower limit", gap.low, -criteria.max_auc_loss, reason)


def _risk_checks(
    prefix: str, risk: Risk, criteria: Criteria | SliceCriterion, too_risky: str, too_narrow: str
) -> list[Check]:
    checks = [
        _at_least(f"{prefix}support", risk.support, criteria.min_accepted, too_risky),
        _at_least(f"{prefix}coverage", risk.coverage, criteria.min_coverage, too_narrow),
    ]
    if risk.swap_in_basis != "unbounded":
        return [_at_most(f"{prefix}risk bound", risk.upper, risk.max_risk, too_risky), *checks]
    return [
        _at_most(f"{prefix}risk bound", None, risk.max_risk, reasons.UNLABELLED_SWAP_INS),
        _at_most(f"{prefix}risk bound on labelled loans", risk.labelled.upper, risk.max_risk, too_risky),
        *checks,
    ]


def _slices(frame: Frame, criterion: SliceCriterion) -> Iterator[tuple[str, Index]]:
    values = conditions.column(frame.slices, criterion.column)
    assert isinstance(values, pd.Categorical)
    if criterion.values is None:
        names = [*values.categories, BLANK]
        group = np.where(values.codes < 0, len(values.categories), values.codes)
    else:
        names, group = criterion.values, conditions.position_among(values, criterion.values)
    order = np.argsort(group, kind="stable")
    edges = np.searchsorted(group[order], np.arange(len(names) + 1))
    for place, name in enumerate(names):
        if criterion.values or edges[place] < edges[place + 1]:
            yield name, order[edges[place] : edges[place + 1]]


def _swap_in_amount(frame: Frame, accepted: Index) -> float:
    """What the swap-ins asked for or, if declines have no amount, what the accepted did. Else one unit."""
    for rows in (accepted[~frame.approved[accepted]], accepted):
        if frame.amount is not None and not np.isnan(frame.amount[rows]).all():
            return float(np.nanmean(frame.amount[rows]))
    return 1.0


def _at_most(name: str, value: float | None, limit: float, reason: str) -> Check:
    return Check(
        name=name, value=value, limit=limit, passed=value is not None and value <= limit, reason=reason
    )


def _at_least(name: str, value: float | None, limit: float, reason: str) -> Check:
    return Check(
        name=name, value=value, limit=limit, passed=value is not None and value >= limit, reason=reason
    )
