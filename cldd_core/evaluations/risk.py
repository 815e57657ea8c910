"""Bounding the default rate among the accepted, those with no label included."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from cldd_core.evaluations.detail import Bound, Risk
from cldd_core.frames.frame import most_loans
from cldd_core.stats.arrays import Flags, Floats, Index
from cldd_core.stats.betting import betting_upper_bound
from cldd_core.stats.bounds import upper_bound
from cldd_core.stats.metrics import effective_size

Basis = Literal["no-swap-ins", "explored", "stress-multiple", "unbounded"]


@dataclass(frozen=True)
class Loans:
    """What the bounds need to know of every row."""

    entity: Index
    weight: Floats
    approved: Flags
    explored: Flags
    resolved: Flags
    bad: Flags
    explore_probability: Floats
    unseen_multiple: float = 1.0
    """How many times the heaviest borrower in hand one that the sample missed could weigh."""


def unseen_multiple(entity: Index, most_in_training: int = 1, declared: int | None = None) -> float:
    """A sample can miss the rare borrower with many loans, so the bounds leave room for one.

    No sample shows how large that borrower could be. Unless a validator says, it is twice the largest seen.
    """
    seen = most_loans(entity)
    known = max(seen, most_in_training)
    return (declared or (2 * known if known > 1 else 1)) / seen


def heaviest_borrower(loans: Loans, rows: Index, weight: Floats) -> float:
    """The most that one borrower could weigh in a sample of rows like these."""
    return float(np.bincount(loans.entity[rows], weight, minlength=1).max()) * loans.unseen_multiple


def bound(
    loans: Loans, rows: Index, alpha: float, near: float, weight: Floats | None = None, heaviest: float = 0.0
) -> Bound:
    """Exact for equally weighted loans to different entities, and by betting otherwise.

    `heaviest` is the most that a borrower could have weighed, whether or not the sample holds one.
    """
    weight = loans.weight[rows] if weight is None else weight
    against = loans.bad[rows] | ~loans.resolved[rows]
    cluster, entities = pd.factorize(loans.entity[rows])
    sizes = np.bincount(cluster, weight).astype(float)
    simple = len(entities) == len(rows) and bool((weight == weight.max(initial=heaviest)).all())
    upper = None
    if len(rows):
        lost = np.bincount(cluster, weight * against).astype(float)
        upper = (
            upper_bound(int(against.sum()), len(rows), alpha)
            if simple
            else betting_upper_bound(lost, sizes, alpha, near, heaviest)
        )
    return Bound(
        loans=len(rows),
        entities=len(entities),
        effective_n=effective_size(sizes) if len(rows) else 0.0,
        bad=int(loans.bad[rows].sum()),
        unresolved=int((~loans.resolved[rows]).sum()),
        rate=float(np.average(against, weights=weight)) if len(rows) else None,
        upper=upper,
        alpha=alpha,
        method="clopper-pearson" if simple else "betting",
        undefined=None if len(rows) else "No accepted row had a loan.",
    )


def accepted_risk(
    loans: Loans,
    accepted: Index,
    population: float,
    alpha: float,
    max_risk: float,
    stress: float | None,
    heaviest: float,
) -> Risk:
    """`population` is the weight of the rows that could have been accepted, and `heaviest` the most that
    a borrower among the lender's approvals could weigh.

    Which bounds are used depends on decisions alone, never on an outcome.
    """
    kept, swap_ins = accepted[loans.approved[accepted]], accepted[~loans.approved[accepted]]
    chance = loans.explore_probability
    within = swap_ins[chance[swap_ins] > 0]
    sampled = within[loans.explored[within]]
    # Exploration speaks only for the declines that it could have picked.
    beyond = swap_ins[chance[swap_ins] == 0] if len(sampled) else swap_ins
    total, kept_weight, beyond_weight = (float(loans.weight[rows].sum()) for rows in (accepted, kept, beyond))

    each = alpha / 2 if len(sampled) else alpha
    labelled, explored = bound(loans, kept, each, max_risk, heaviest=heaviest), None
    basis: Basis = "no-swap-ins"
    at_risk = kept_weight * (labelled.upper or 0)
    if len(sampled):
        weight = loans.weight[within] / chance[within]
        if_drawn = heaviest_borrower(loans, within, weight)
        explored = bound(loans, sampled, each, max_risk, weight[loans.explored[within]], if_drawn)
        basis = "explored"
        at_risk += (total - kept_weight - beyond_weight) * (explored.upper or 0)
    undefined = None if len(accepted) else "No row is accepted."
    if len(beyond) and stress is not None and labelled.upper is not None:
        basis = "stress-multiple"
        at_risk += beyond_weight * min(1, stress * labelled.upper)
    elif len(beyond):
        basis, undefined = "unbounded", "Neither explored declines nor a stress multiple bound the swap-ins."
    return Risk(
        accepted=len(accepted),
        coverage=min(1, total / population) if population else 0.0,
        support=len(pd.unique(loans.entity[np.concatenate([kept, sampled])])),
        labelled=labelled,
        explored=explored,
        swap_ins=len(swap_ins),
        unlabelled_swap_ins=len(swap_ins) - len(sampled),
        swap_in_share=float(loans.weight[swap_ins].sum()) / total if total else 0.0,
        swap_in_basis=basis,
        upper=None if undefined else at_risk / total,
        max_risk=max_risk,
        undefined=undefined,
    )
