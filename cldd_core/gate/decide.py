"""From facts to an answer. Eligibility needs evidence; the absence of a fault is not enough."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from cldd_core.specs import reasons
from cldd_core.specs.frame import FrozenFrame, LabelState
from cldd_core.specs.gate import GateAnswer
from cldd_core.specs.policy import StoredPolicy
from cldd_core.specs.standard import HoldoutRequirement, Standard

Report = dict[str, Any]
"""A sealed report whose digest has been checked."""
Hold = tuple[str, str]

UNCHECKED_SELECTION = (
    "The lender's real selection is unchecked: this standard names no book of applicants, "
    "and real approval policies are often harsher than the severity that it requires."
)
RECIPE_ONLY = "The trained model was not tested: this standard accepts evidence about its recipe alone."
ATTESTED_RECIPE = "That the checkpoint was trained by the qualified recipe is its team's attestation."
UNPAIRED = "It was not compared with the live policy on the same rows."

# None of these gives a figure or names a slice: a team reads them.
_EXPLAINED = {
    reasons.NOT_BLIND: "The frame was exposed or retired. Only a blind successor can give release evidence.",
    reasons.FRAME_INTEGRITY: "The frame's labels are not mature.",
    reasons.METRIC_REVISION: "The report's metrics are not the revision that the frame pins.",
    reasons.MINORITY_QUALITY: "Some slice misses its criteria for support, coverage or risk.",
    reasons.SELECTIVE_RISK: "The accepted loans are too few, or their risk bound is over the limit.",
    reasons.COVERAGE: "It accepts too few applicants, or sends too many to review.",
    reasons.UNLABELLED_SWAP_INS: "It accepts declined applicants, and nothing here bounds their risk.",
    reasons.WORSE_THAN_INCUMBENT: "On the same loans, its ranking does not hold up against the incumbent's.",
    reasons.UNDISCLOSED: "It did not pass. The frame has several looks, so only validators see why.",
}


@dataclass(frozen=True)
class Missing:
    why: str


@dataclass(frozen=True)
class Holdout:
    """The newest frame of the standard's series, as it is now."""

    frame: FrozenFrame
    labels: LabelState
    blind: bool
    evaluation: Report | Missing
    detail: Report | None = None
    """For a caller who may know the reasons behind a bare hold."""
    overlap: str | None = None
    """A fault of a book that the team added after its evaluation."""
    live_digest: str | None = None


@dataclass(frozen=True)
class Facts:
    policy: StoredPolicy
    standard: Standard
    qualification: Report | Missing | None = None
    holdout: Holdout | Missing | None = None


def decide(facts: Facts) -> GateAnswer:
    standard = facts.standard
    holds: list[Hold] = []
    notes: list[str] = []
    reports: dict[str, str] = {}
    if standard.frontier and isinstance(facts.qualification, dict):
        reports["frontier"] = facts.qualification["id"]
        holds += _frontier_holds(facts.qualification, standard.frontier.applicants_book is not None)
        notes += [] if standard.frontier.applicants_book else [UNCHECKED_SELECTION]
        notes += [ATTESTED_RECIPE] if facts.policy.checkpoint else []
    elif standard.frontier:
        holds.append(_no_report(facts.qualification))

    if standard.holdout and isinstance(facts.holdout, Holdout):
        holds += _frame_holds(facts.holdout, standard.holdout)
        if isinstance(evaluation := facts.holdout.evaluation, dict):
            reports["holdout"] = evaluation["id"]
            holds += _evaluation_holds(facts.holdout, evaluation, facts.policy.policy_digest)
            notes += evaluation["notes"]
            if facts.holdout.live_digest not in (
                None,
                facts.policy.policy_digest,
                *evaluation["compared_with"],
            ):
                holds += [(reasons.WORSE_THAN_INCUMBENT, UNPAIRED)] * standard.holdout.require_paired
                notes.append(UNPAIRED)
        else:
            holds.append(_no_report(evaluation))
    elif standard.holdout:
        holds.append(_no_report(facts.holdout))
    elif facts.policy.checkpoint and standard.allow_recipe_only:
        notes.append(RECIPE_ONLY)
    elif facts.policy.checkpoint:
        holds.append(
            (reasons.NO_REPORT, "Worlds say nothing about a checkpoint: use a standard with a holdout.")
        )

    listed = reasons.in_order(reason for reason, _ in holds)
    return GateAnswer(
        policy_id=facts.policy.id,
        standard=standard.name,
        eligible=not listed,
        decision=listed[0] if listed else reasons.ELIGIBLE,
        reasons=listed,
        explanations=[" ".join(dict.fromkeys(why for r, why in holds if r == reason)) for reason in listed],
        reports=list(reports.values()),
        evidence=list(reports),
        notes=notes,
    )


def _no_report(missing: object) -> Hold:
    return reasons.NO_REPORT, missing.why if isinstance(missing, Missing) else "There is no evidence."


def _frontier_holds(qualification: Report, names_applicants: bool) -> Iterator[Hold]:
    if qualification.get("passed") is not True:
        why = "The recipe's certified decision frontier is below the required severity in some world."
        yield reasons.FRONTIER, why
    if names_applicants and (qualification.get("applicants_check") or {}).get("inside") is not True:
        yield (
            reasons.OUTSIDE_ENVELOPE,
            "The lender's real selection is not within the range where the recipe held.",
        )


def _frame_holds(holdout: Holdout, requirement: HoldoutRequirement) -> Iterator[Hold]:
    if not holdout.blind:
        yield _explained(reasons.NOT_BLIND)
    if not holdout.labels.mature:
        yield _explained(reasons.FRAME_INTEGRITY)
    if holdout.overlap:
        yield reasons.FRAME_INTEGRITY, holdout.overlap
    if holdout.frame.manifest.population == "funded-only" and not requirement.allow_funded_only:
        why = (
            "The frame has booked loans only, which hide every swap-in, and the standard does not allow that."
        )
        yield reasons.UNLABELLED_SWAP_INS, why


def _evaluation_holds(holdout: Holdout, evaluation: Report, policy_digest: str | None) -> Iterator[Hold]:
    def own(document: Report) -> Report | None:
        return next((each for each in document["candidates"] if each["policy_digest"] == policy_digest), None)

    candidate = own(evaluation)
    if candidate is None or evaluation["frame_id"] != holdout.frame.id or evaluation["provisional"]:
        yield reasons.NO_REPORT, f"Report {evaluation['id']} is no verdict on this policy and frame."
        return
    if evaluation["metric_revision"] != holdout.frame.manifest.metric_revision:
        yield _explained(reasons.METRIC_REVISION)
    if evaluation["label_snapshot"] != holdout.labels.label_snapshot:
        yield reasons.LABELS_REVISED, "The frame's labels have changed since the evaluation."
    if candidate["verdict"] != "pass":
        stated = ((holdout.detail and own(holdout.detail)) or candidate)["reasons"]
        for reason in stated or [reasons.UNDISCLOSED]:
            if reason == reasons.FRAME_INTEGRITY:
                yield reason, " ".join(candidate["integrity_faults"])
            else:
                yield _explained(reason if reason in _EXPLAINED else reasons.UNDISCLOSED)


def _explained(reason: str) -> Hold:
    return reason, _EXPLAINED[reason]
