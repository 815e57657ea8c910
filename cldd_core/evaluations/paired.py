"""A challenger and an incumbent on the same rows, the same day and the same metrics."""

from dataclasses import dataclass

import numpy as np

from cldd_core.evaluations.detail import Difference, Estimate, PairedCell, PairedComparison
from cldd_core.evaluations.performance import NO_LOANS, ONE_CLASS, estimate, has_both
from cldd_core.frames.exploration import label_chances, loan_weights
from cldd_core.frames.frame import Frame
from cldd_core.frames.labels import Standing
from cldd_core.frames.manifest import Manifest
from cldd_core.stats.arrays import Flags, Floats, Index
from cldd_core.stats.validation import Linearised, Ranking, mean

SAME_DECISIONS = "The decisions are the same."
UNSEEN = "The decisions differ only on applicants with no label."


@dataclass(frozen=True)
class Side:
    name: str
    accepted: Flags
    pd: Floats | None


def compare(
    challenger: Side, incumbent: Side, frame: Frame, known: Standing, manifest: Manifest
) -> PairedComparison:
    """Rates, scores and profit are on labelled loans, weighted by chance. The cells count every row."""
    sides, economics, weights = (challenger, incumbent), manifest.economics, loan_weights(frame, manifest)
    labelled, no_chance = known.resolved & (weights > 0), label_chances(frame, manifest) == 0
    bad, weight, entity = known.bad[labelled], weights[labelled], frame.entity_codes[labelled]
    amount = 1.0 if frame.amount is None else frame.amount[labelled]
    profit = amount * np.where(bad, -economics.loss_given_default, economics.margin)
    taken = [side.accepted[labelled] for side in sides]

    approvals = [mean(side.accepted, frame.weights) for side in sides]
    rates = [mean(bad, weight * each) if each.any() else None for each in taken]
    profits = [mean(profit * each, weight) if len(bad) else None for each in taken]
    differences = {
        "approval_rate": _difference(*approvals, entity=frame.entity_codes, undefined=""),
        "accepted_default_rate": _difference(
            *rates, entity=entity, undefined="One side accepts no labelled loan."
        ),
        "profit": _difference(*profits, entity=entity, undefined=NO_LOANS),
    }
    same = bool((challenger.accepted == incumbent.accepted).all())
    if same or (len(bad) and (taken[0] == taken[1]).all()):
        # A difference of zero with no width would read as a precise finding.
        alike = (
            Estimate(value=0, undefined=SAME_DECISIONS) if same else Estimate(value=None, undefined=UNSEEN)
        )
        for name in ["approval_rate"] * same + ["accepted_default_rate", "profit"]:
            differences[name] = differences[name].model_copy(update={"difference": alike})
    if challenger.pd is not None and incumbent.pd is not None:
        pds = challenger.pd[labelled], incumbent.pd[labelled]
        aucs = [Ranking(pd, bad, weight).auc() if has_both(bad) else None for pd in pds]
        briers = [mean(np.square(pd - bad), weight) if len(bad) else None for pd in pds]
        differences["auc"] = _difference(*aucs, entity=entity, undefined=ONE_CLASS)
        differences["brier"] = _difference(*briers, entity=entity, undefined=NO_LOANS)

    cells = []
    for name, ours, theirs in (
        ("both-accept", True, True),
        ("swap-in", True, False),
        ("swap-out", False, True),
        ("both-decline", False, False),
    ):
        rows = (challenger.accepted == ours) & (incumbent.accepted == theirs)
        seen = rows[labelled]
        cell = {"cell": name, "rows": rows.sum(), "labelled": seen.sum(), "bad": bad[seen].sum()}
        cell["no_chance"] = (rows & no_chance).sum()
        rate = np.average(bad[seen], weights=weight[seen]) if seen.any() else None
        cells.append(
            PairedCell.model_validate({**cell, "rate": rate, "profit": (weight * profit)[seen].sum()})
        )
    gain = differences["auc"].difference.low if "auc" in differences else None
    return PairedComparison(
        incumbent=incumbent.name,
        differences=differences,
        cells=cells,
        superior=(gain or 0) > 0,
        same_decisions=same,
    )


def _difference(*sides: Linearised | None, entity: Index, undefined: str) -> Difference:
    ours, theirs = sides
    return Difference(
        challenger=ours.value if ours else None,
        incumbent=theirs.value if theirs else None,
        difference=estimate(ours - theirs, entity)
        if ours and theirs
        else Estimate(value=None, undefined=undefined),
    )
