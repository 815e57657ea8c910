"""One candidate against a frame's criteria."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from cldd_core.evaluations import sizing
from cldd_core.evaluations.detail import PairedComparison, Risk, Settlement, SliceResult
from cldd_core.evaluations.risk import Loans, accepted_risk, bound, heaviest_borrower, unseen_multiple
from cldd_core.frames import exploration
from cldd_core.frames.frame import Frame
from cldd_core.frames.labels import GOOD, UNRESOLVED, Standing
from cldd_core.frames.manifest import Criteria, Manifest, SliceCriterion
from cldd_core.frames.slices import slices_of
from cldd_core.gate import reasons
from cldd_core.gate.checks import Check
from cldd_core.policies.decisions import Decisions
from cldd_core.stats.arrays import Index

USUAL_SWAP_IN_MULTIPLE = 2.0


@dataclass(frozen=True)
class Judgement:
    checks: list[Check]
    risk: Risk
    review_share: float
    settlement: Settlement | None
    slices: list[SliceResult]


def judge(
    frame: Frame,
    manifest: Manifest,
    known: Standing,
    decided: Decisions,
    alpha: float,
    most_in_training: int = 1,
) -> Judgement:
    """Every check is at the full alpha: a pass needs them all, so a false one needs no correction."""
    criteria, accepted, weight = manifest.criteria, decided.accepted, frame.weights
    if_drawn = weight
    if manifest.review_plan and frame.reviewed is not None:
        by_hand = decided.reviewed & (frame.reviewed == 1)
        if_drawn = np.where(decided.reviewed, weight / manifest.review_plan.rate, weight)
        accepted, weight = accepted | by_hand, np.where(by_hand, if_drawn, weight)
    loans = Loans(
        frame.entity_codes,
        weight,
        frame.approved,
        frame.explored,
        known.resolved,
        known.bad,
        exploration.decline_chances(frame, manifest),
        unseen_multiple(frame.entity_codes, most_in_training, manifest.max_loans_per_borrower),
    )

    def risk_among(rows: Index, limit: float) -> Risk:
        population, approved = float(frame.weights[rows].sum()), rows[frame.approved[rows]]
        heaviest = heaviest_borrower(loans, approved, if_drawn[approved])
        return accepted_risk(
            loans, rows[accepted[rows]], population, alpha, limit, manifest.stress_multiple, heaviest
        )

    risk = risk_among(np.arange(len(frame)), criteria.max_risk)
    review_share = float(np.average(decided.reviewed, weights=frame.weights))
    checks = [
        *_risk_checks("", risk, criteria, reasons.SELECTIVE_RISK, reasons.COVERAGE),
        Check.at_most("review share", review_share, criteria.max_review_share, reasons.COVERAGE),
    ]
    slices = []
    for criterion in criteria.slices:
        for value, rows in slices_of(frame, criterion):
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
        kept, approved = np.flatnonzero(accepted & frame.approved), np.flatnonzero(frame.approved)
        heaviest = heaviest_borrower(loans, approved, if_drawn[approved])
        halved = bound(loans, kept, alpha / 2, criteria.max_risk, heaviest=heaviest).upper
        multiple = manifest.stress_multiple or USUAL_SWAP_IN_MULTIPLE
        amount = _swap_in_amount(frame, np.flatnonzero(accepted))
        settlement = sizing.settle(risk, halved, alpha, multiple, amount, manifest.economics)
    return Judgement(checks, risk, review_share, settlement, slices)


def checks_without_labels(
    frame: Frame, manifest: Manifest, known: Standing, decided: Decisions, alpha: float, most_in_training: int
) -> list[Check]:
    """The criteria as they would stand if no loan defaulted. A policy that fails one here cannot pass."""
    state = np.where(frame.funded, GOOD, UNRESOLVED).astype(np.int8)
    best_case = replace(known, state=state, mature=np.ones(len(frame), bool))
    checks = judge(frame, manifest, best_case, decided, alpha, most_in_training).checks
    if frame.weight is not None:
        # Goods are often sampled more thinly than bads. A free answer from weights would then tell labels.
        checks = [c for c in checks if c.name.endswith("support") or c.reason == reasons.UNLABELLED_SWAP_INS]
    return [
        c.model_copy(update={"name": c.name.replace("risk bound", "best-case risk bound")}) for c in checks
    ]


def paired_checks(comparisons: list[PairedComparison], criteria: Criteria) -> Iterator[Check]:
    for paired in comparisons:
        if auc := paired.differences.get("auc"):
            name = f"AUC gain on {paired.incumbent}"
            gap, reason = auc.difference, reasons.WORSE_THAN_INCUMBENT
            if criteria.max_auc_loss is None:
                yield Check.at_least(f"{name}, upper limit", gap.high, 0, reason)
            else:
                yield Check.at_least(f"{name}, lower limit", gap.low, -criteria.max_auc_loss, reason)


def _risk_checks(
    prefix: str, risk: Risk, criteria: Criteria | SliceCriterion, too_risky: str, too_narrow: str
) -> list[Check]:
    checks = [
        Check.at_least(f"{prefix}support", risk.support, criteria.min_accepted, too_risky),
        Check.at_least(f"{prefix}coverage", risk.coverage, criteria.min_coverage, too_narrow),
    ]
    if risk.swap_in_basis != "unbounded":
        return [Check.at_most(f"{prefix}risk bound", risk.upper, risk.max_risk, too_risky), *checks]
    return [
        Check.at_most(f"{prefix}risk bound", None, risk.max_risk, reasons.UNLABELLED_SWAP_INS),
        Check.at_most(f"{prefix}risk bound on labelled loans", risk.labelled.upper, risk.max_risk, too_risky),
        *checks,
    ]


def _swap_in_amount(frame: Frame, accepted: Index) -> float:
    """What the swap-ins asked for or, if declines have no amount, what the accepted did. Else one unit."""
    for rows in (accepted[~frame.approved[accepted]], accepted):
        if frame.amount is not None and len(stated := rows[~np.isnan(frame.amount[rows])]):
            return float(np.average(frame.amount[stated], weights=frame.weights[stated]))
    return 1.0
