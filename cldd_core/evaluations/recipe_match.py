"""Tying a checkpoint to its recipe: the finding, in words that its team may read."""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Literal

import numpy as np
from pydantic import Field

from cldd_core.canonical import digest_of
from cldd_core.errors import BadInput
from cldd_core.evaluations import likeness
from cldd_core.evaluations.refits import FEWEST_DECLINES, Refitting
from cldd_core.evaluations.spec import Claim
from cldd_core.gate.evidence import RecipeMatch
from cldd_core.jobs import Inputs
from cldd_core.learners.training import Unfittable
from cldd_core.policies.decisions import Scored
from cldd_core.policies.spec import ScoredPolicy
from cldd_core.spec import Spec
from cldd_core.stats.arrays import Flags, Floats
from cldd_core.swap_ins.check import MORE_APPROVED


class Refit(Spec):
    pd: list[float] = Field(default=[])
    failure: str | None = None


def refit(refitting: Refitting, number: int) -> Refit:
    """It never fails the job, whose look has been charged."""
    try:
        refitting.require_possible()
        return Refit(pd=refitting.pd(number).round(7).tolist())
    except BadInput as error:
        return Refit(failure=f"{error.detail} {error.remedy}")
    except Unfittable as error:
        return Refit(failure=str(error))


def match(refitting: Refitting, model: ScoredPolicy, refits: Sequence[Refit], inputs: Inputs) -> RecipeMatch:
    claim = refitting.claim
    if failure := next((each.failure for each in refits if each.failure), None):
        return _finding(claim, "not-compared", f"The recipe could not be refitted. {failure}")
    pd, accepted = _checkpoint(refitting, model, inputs)
    theirs, declined = np.array([each.pd for each in refits])[:, : len(pd)], refitting.declined[: len(pd)]
    # A PD of 1 stands for a row that the decision rule bars and the model cannot score.
    rows = (pd < 1) | accepted | (theirs.mean(axis=0) > 0.5)
    rows &= ~declined if refitting.recipe.lever.explore_rate else True
    pd, accepted, theirs, declined = pd[rows], accepted[rows], theirs[:, rows], declined[rows]
    if declined.all():
        return _finding(claim, "not-compared", "It scores none of the frame's funded loans.")
    if model.decision.calibration or refitting.needs_score:
        # A later calibration, or a score known only by rank, moves the level. The frame's outcomes test that.
        pd = likeness.at_the_level_of(pd, theirs, ~declined)
    count = max(int((accepted & declined).sum()), _usual_swap_ins(refitting, int(declined.sum())))
    found = likeness.compare(pd, theirs, declined, count)
    if differences := [_worded(each) for each in found if each.differs]:
        return _finding(
            claim, "mismatch", " ".join(["The checkpoint is not what its recipe gives.", *differences])
        )
    compared = " and the ".join(dict.fromkeys(each.rows for each in found))
    agreed = f"The checkpoint agrees with {len(refits)} refits of its recipe on the {compared}."
    return _finding(claim, "match", " ".join([agreed, *_caveats(refitting, "swap-ins" in compared)]))


def _checkpoint(refitting: Refitting, model: ScoredPolicy, inputs: Inputs) -> tuple[Floats, Flags]:
    """Its PDs and decisions on the frame's rows and, if the service can run it there, on the book's."""
    frame, rows = refitting.frame, refitting.frame_rows
    decided = Scored(model, frame.features, inputs).decide(frame.weights)
    pd, accepted = decided.pd[rows], decided.accepted[rows]
    if len(refitting.book_rows) and model.checkpoint.kind != "scores":
        declines = refitting.training.book.features.iloc[refitting.book_rows]
        with suppress(BadInput):  # it reads a column that only the frame has; the finding then says so
            more = Scored(model.model_copy(update={"scores": None}), declines, inputs).decide(
                np.ones(len(declines))
            )
            return np.r_[pd, more.pd], np.r_[accepted, more.accepted]
    return pd, accepted


def _usual_swap_ins(refitting: Refitting, declines: int) -> int:
    """As many of these declines as a qualification would newly approve."""
    funded = refitting.training.book.funded if len(refitting.book_rows) else refitting.frame.approved
    usual = declines * MORE_APPROVED / max(1 - funded.mean(), MORE_APPROVED)
    return max(round(usual), FEWEST_DECLINES)


def _worded(found: likeness.Comparison) -> str:
    if found.figure == "level":
        return (
            f"On the {found.rows} its mean PD is {math.exp(found.value):.2f} times the refits', "
            f"where {math.exp(found.low):.2f} to {math.exp(found.high):.2f} is allowed."
        )
    excess = found.value / max(found.high, found.value / 99)
    return f"On the {found.rows} its PDs are {excess:.1f} times as far from the refits' as is allowed."


def _caveats(refitting: Refitting, swap_ins_compared: bool) -> Iterator[str]:
    lever = refitting.claim.recipe.lever
    if refitting.recipe.lever != lever:
        yield (
            f"The training book has no declines to speak of, "
            f"so the {lever.kind} lever had nothing to correct."
        )
    elif lever.explore_rate:
        yield (
            "The book does not say which labels were bought, so the swap-ins' PDs are its team's attestation."
        )
    elif not swap_ins_compared:
        yield "There were no declines that both could score, so the swap-ins' PDs are its team's attestation."


def _finding(claim: Claim, result: Literal["match", "mismatch", "not-compared"], text: str) -> RecipeMatch:
    return RecipeMatch(
        policy_digest=claim.policy_digest, recipe_digest=digest_of(claim.recipe), result=result, text=text
    )
