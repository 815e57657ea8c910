"""Every reason to hold, in the order in which they are listed: its wording, its remedy and its check.

A team reads these, so none gives a figure from a frame's labels or names a slice.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from cldd_core.frames.manifest import FIRST_REVISION
from cldd_core.gate.evidence import Evidence, Missing, Refused, present

Check = Callable[[Evidence], Iterable[str]]
"""Yields a sentence for each fault that it finds, or "" where the reason's own cause says it all."""


@dataclass(frozen=True)
class Reason:
    code: str
    cause: str
    remedy: str
    check: Check

    def explain(self, faults: Iterable[str] = ()) -> str:
        said = dict.fromkeys(fault or self.cause for fault in faults) or [self.cause]
        return " ".join([*said, self.remedy]).strip()


REASONS: dict[str, Reason] = {}
ELIGIBLE = "eligible:registry-review"
UNPAIRED = "It was not compared with the live policy on the same rows."


def reason(code: str, cause: str, remedy: str = "", check: Check = lambda _: ()) -> str:
    """Declare a reason. One with no check is found only by an evaluation, from the frame's rows."""
    REASONS[code] = Reason(code, cause, remedy, check)
    return code


def in_order(codes: Iterable[str]) -> list[str]:
    return sorted(set(codes), key=list(REASONS).index)


def _exposed(evidence: Evidence) -> Iterator[str]:
    if (state := evidence.frame_state) and not state.blind:
        yield ""


def _not_apart(evidence: Evidence) -> Iterator[str]:
    if state := evidence.frame_state:
        if not state.labels.mature:
            yield "The frame's labels are not mature."
        if state.overlap:
            yield state.overlap
        if refused := present(state.evaluation, Refused):
            yield from refused.faults
    if evidence.candidate:
        yield from evidence.candidate.integrity_faults


def _other_metrics(evidence: Evidence) -> Iterator[str]:
    if state := evidence.frame_state:
        report, pin, current = evidence.evaluated, state.frame.manifest.metric_revision, state.metric_revision
        if report and report.labels_read and current != FIRST_REVISION in (report.metric_revision, pin):
            yield f"It was judged by {FIRST_REVISION}. Run `cldd rejudge {report.id}`, which costs no look."
        elif pin != current:
            command = f"cldd frame amend {state.frame.id} --set metric_revision={current}"
            yield (
                f"The frame pins {pin}, and this release computes {current}. A validator can run `{command}`."
            )
        elif report and report.metric_revision != current:
            yield ""


def _absent(evidence: Evidence) -> Iterator[str]:
    def why(found: object) -> str:
        return found.why if isinstance(found, Missing) else ""

    standard, state = evidence.standard, evidence.frame_state
    if standard.frontier and not evidence.qualified:
        yield why(evidence.qualification)
    if standard.holdout and not state:
        yield why(evidence.holdout)
    elif state and evidence.evaluated and not evidence.candidate:
        yield f"Report {evidence.evaluated.id} is no verdict on this policy and frame."
    elif state and not isinstance(state.evaluation, Refused) and not evidence.evaluated:
        yield why(state.evaluation)
    if evidence.policy.checkpoint and not standard.holdout and not standard.allow_recipe_only:
        yield "Worlds say nothing about a checkpoint: use a standard with a holdout."


def _short_frontier(evidence: Evidence) -> Iterator[str]:
    """Also the reason for a report that did not pass and names no other."""
    if (report := evidence.qualified) and not report.passed:
        named = {"swap-in-risk", "too-little-data"} & {hold for hold, texts in report.holds.items() if texts}
        yield from [""] if "frontier" in report.holds or not named else []


def _found_in_qualifying(hold: str) -> Check:
    return lambda evidence: evidence.qualified.holds.get(hold, []) if evidence.qualified else []


def _funded_only(evidence: Evidence) -> Iterator[str]:
    state, asked = evidence.frame_state, evidence.standard.holdout
    if state and asked and state.frame.manifest.population == "funded-only" and not asked.allow_funded_only:
        yield (
            "The frame has booked loans only, which hide every swap-in, and the standard does not allow that."
        )


def _unpaired(evidence: Evidence) -> Iterator[str]:
    if evidence.standard.holdout and evidence.standard.holdout.require_paired and evidence.unpaired:
        yield UNPAIRED


def _outside(evidence: Evidence) -> Iterator[str]:
    asked, report = evidence.standard.frontier, evidence.qualified
    if (
        asked
        and asked.applicants_book
        and report
        and not (report.applicants_check and report.applicants_check.inside)
    ):
        yield ""


def _revised(evidence: Evidence) -> Iterator[str]:
    state, report = evidence.frame_state, evidence.evaluated
    if state and report and report.labels_read and report.label_snapshot != state.labels.label_snapshot:
        yield ""


def _other_model(evidence: Evidence) -> Iterator[str]:
    if isinstance(found := evidence.recipe_match, Missing):
        yield found.why
    elif found and found.result != "match":
        yield found.text


def _low_impact_ratios(evidence: Evidence, beyond_noise: bool) -> Iterator[str]:
    if not ((limit := evidence.standard.min_impact_ratio) and (report := evidence.qualified)):
        return
    attributes = [attribute for lender in report.at_lenders for attribute in lender.fairness]
    if not attributes and not beyond_noise:
        yield "No impact ratio was measured: that takes a book with declines and a protected attribute."
    for attribute in attributes:
        for group in attribute.groups:
            if (
                (ratio := group.challenger.impact_ratio)
                and ratio.value < limit
                and (ratio.high < limit) == beyond_noise
            ):
                yield (
                    f"For {attribute.name} {group.name}, the impact ratio is {ratio.value:.2f} "
                    f"({ratio.low:.2f} to {ratio.high:.2f}), and the standard asks for {limit:g}."
                )


def _undecided(evidence: Evidence) -> Iterator[str]:
    yield from _found_in_qualifying("too-little-data")(evidence)
    yield from _low_impact_ratios(evidence, beyond_noise=False)


def _unsigned(evidence: Evidence) -> Iterator[str]:
    for each in evidence.reviewed:
        if (each.decision, each.status) == ("reject", "stands"):
            yield f"{each.by} rejected it: “{each.comment}”"
    if evidence.approvals < evidence.standard.sign_offs:
        yield f"It has {evidence.approvals} of the {evidence.standard.sign_offs} approvals that it needs."
        yield from (
            "An approval lapsed when the evidence changed."
            for each in evidence.reviewed
            if each.status == "lapsed"
        )


NOT_BLIND = reason(
    "hold:not-blind", "The frame was exposed or retired.", "Evaluate on a blind successor.", _exposed
)
FRAME_INTEGRITY = reason(
    "hold:frame-integrity",
    "The frame is immature, or is not shown to be apart from the training data.",
    "It takes a mature frame whose loans are in none of the team's books.",
    _not_apart,
)
METRIC_REVISION = reason(
    "hold:metric-revision",
    "The frame or the report is on other metrics than this release's.",
    "",
    _other_metrics,
)
MINORITY_QUALITY = reason(
    "hold:minority-quality",
    "A segment missed its limit on loans, approvals or bad rate. This is no finding of discrimination.",
    "A validator can see which, with `cldd detail`.",
)
NO_REPORT = reason("hold:no-report", "There is no evidence.", "", _absent)
FRONTIER = reason(
    "hold:frontier",
    "The recipe's certified decision frontier is below the required severity in some world.",
    "Compare other recipes with `cldd sweep`, which costs no attempt.",
    _short_frontier,
)
SELECTIVE_RISK = reason(
    "hold:selective-risk",
    "The accepted loans are too few, or their risk bound is over the limit.",
    "`cldd threshold` finds a stricter cutoff, and `cldd plan` the loans needed.",
)
COVERAGE = reason(
    "hold:coverage", "It accepts too few applicants, or sends too many to review.", "Loosen the rule."
)
UNLABELLED_SWAP_INS = reason(
    "hold:unlabelled-swap-ins",
    "It accepts declined applicants, and nothing here bounds their risk.",
    "It takes declines funded at random, or a validator's `stress_multiple` or `allow_funded_only`.",
    _funded_only,
)
WORSE_THAN_INCUMBENT = reason(
    "hold:worse-than-incumbent",
    "On the same loans, its ranking does not hold up against the incumbent's.",
    "It takes a model that ranks as well, evaluated with `--incumbent`.",
    _unpaired,
)
OUTSIDE_ENVELOPE = reason(
    "hold:outside-envelope",
    "The lender's real selection is not within the range where the recipe held.",
    "Compare other recipes with `cldd sweep`, which costs no attempt.",
    _outside,
)
LABELS_REVISED = reason(
    "hold:labels-revised",
    "The frame's labels have changed since the evaluation.",
    "Evaluate again if a look is left, or on a successor frame.",
    _revised,
)
SWAP_IN_RISK = reason(
    "hold:swap-in-risk",
    "At a realistic selection, the recipe misprices the applicants whom it would newly approve.",
    "A sweep with `realistic_selection: true` tries other recipes, "
    "such as the `incumbent-score` lever, at no attempt.",
    _found_in_qualifying("swap-in-risk"),
)
TOO_LITTLE_DATA = reason(
    "hold:too-little-data",
    "The data cannot show a pass or a failure.",
    "Name a book with more loans in a new standard. A recipe that is further inside the limits needs fewer.",
    _undecided,
)
MISCALIBRATED = reason(
    "hold:miscalibrated",
    "Its PDs are too far from the default rates, overall or in some band.",
    "Check `checkpoint.scale`, or fit a `decision.calibration` on recent loans of your own.",
)
RANKING = reason(
    "hold:ranking",
    "Its PDs do not put bad loans above good ones well enough.",
    "Check that a higher PD means a riskier loan, and that each score is on its own row.",
)
RECIPE_MISMATCH = reason(
    "hold:recipe-mismatch",
    "The trained model is not what its recipe and training book give.",
    "Give the policy the recipe that trained it, and run `cldd evaluate` again, which costs no look.",
    _other_model,
)
MONITORING = reason(
    "hold:monitoring",
    "The policy's monitor is red.",
    "`cldd monitor show` says why. A validator can record a reason to go on, with `cldd monitor clear`.",
    lambda evidence: evidence.red_monitors,
)
IMPACT_RATIO = reason(
    "hold:impact-ratio",
    "It approves some protected group much less often than another.",
    "The qualification's page lists the inputs that act as proxies. Try a recipe without them.",
    lambda evidence: _low_impact_ratios(evidence, beyond_noise=True),
)
SIGN_OFF = reason(
    "hold:sign-off",
    "Approvals are missing, or a validator has rejected it.",
    "A validator who did not submit it can read `cldd validation-report`, and then run `cldd sign-off`.",
    _unsigned,
)
UNDISCLOSED = reason("hold", "It did not pass. The frame has several looks, so only validators see why.")
