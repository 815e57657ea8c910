"""From evidence to an answer. Eligibility needs evidence; the absence of a fault is not enough."""

from collections.abc import Iterator

from cldd_core.gate import reasons
from cldd_core.gate.evidence import DetailExcerpt, Evidence, RecipeMatch, present
from cldd_core.gate.limits import quality_checks
from cldd_core.gate.reasons import REASONS
from cldd_core.gate.spec import GateAnswer
from cldd_core.swap_ins.report import OWN

MILD_ONLY = (
    "This standard sets `realistic_selection: false`, so the recipe was judged at severity {:g} alone. "
    "Real approval policies are often far harsher."
)
UNCHECKED_SELECTION = "The lender's real selection is unchecked: this standard names no book with declines."
FORECAST = "The swap-ins' risk is a forecast from the lender's own decisions. Only test lending measures it."
RECIPE_ONLY = "The trained model was not tested: this standard accepts evidence about its recipe alone."
ATTESTED_RECIPE = "That the checkpoint was trained by the qualified recipe is its team's attestation."
OWN_LIMITS = "This standard's limits on calibration and ranking replace those in the evaluation's verdict."


def decide(evidence: Evidence) -> GateAnswer:
    found = {code: list(reason.check(evidence)) for code, reason in REASONS.items()}
    judged = [code if code in REASONS else reasons.UNDISCLOSED for code in _judged(evidence)]
    listed = [code for code in REASONS if found[code] or code in judged]
    reports = {"frontier": evidence.qualified, "holdout": evidence.evaluated}
    return GateAnswer(
        policy_id=evidence.policy.id,
        standard=evidence.standard.name,
        eligible=not listed,
        decision=listed[0] if listed else reasons.ELIGIBLE,
        reasons=listed,
        explanations=[REASONS[code].explain(found[code]) for code in listed],
        reports=[report.id for report in reports.values() if report],
        evidence=[kind for kind, report in reports.items() if report],
        notes=list(_notes(evidence)),
    )


def _judged(evidence: Evidence) -> list[str]:
    """The evaluation's holds under this standard's limits, as far as the caller may know them."""
    state, report, verdict = evidence.frame_state, evidence.evaluated, evidence.candidate
    asked = evidence.standard.holdout
    if not (state and report and verdict and asked):
        return []
    stated = [] if verdict.verdict == "pass" else verdict.reasons or [reasons.UNDISCLOSED]
    figures = present(state.figures, DetailExcerpt)
    own = figures and next((c for c in figures.candidates if c.policy_digest == verdict.policy_digest), None)
    if not own:
        return stated + [reasons.NO_REPORT] * asked.sets_limits
    holds = own.reasons
    if own.quality:
        checks = quality_checks(own.quality, asked.calibration_tolerance, asked.min_auc)
        holds = [code for code in holds if code not in {check.reason for check in checks}]
        holds += [*own.earlier_reasons, *(check.reason for check in checks if not check.passed)]
    withheld = stated and report.looks > 1 and not state.for_validator
    return stated if holds and withheld else holds


def _notes(evidence: Evidence) -> Iterator[str]:
    standard, trained = evidence.standard, evidence.policy.checkpoint
    if standard.frontier and evidence.qualified:
        if not standard.frontier.realistic_selection:
            yield MILD_ONLY.format(standard.frontier.required_severity)
        if any(each.lender == OWN for each in evidence.qualified.at_lenders):
            yield FORECAST
        elif not standard.frontier.applicants_book:
            yield UNCHECKED_SELECTION
        yield from [ATTESTED_RECIPE] if trained and not evidence.recipe_match else []
    if standard.holdout and evidence.evaluated:
        compared = [each.text for each in evidence.evaluated.recipe_matches or []]
        yield from (note for note in evidence.evaluated.notes if note not in compared)
        own = present(evidence.recipe_match, RecipeMatch)
        yield from [own.text] if own and own.result == "match" else []
        yield from [reasons.UNPAIRED] if evidence.unpaired else []
        yield from [OWN_LIMITS] if standard.holdout.sets_limits else []
        if (tolerance := standard.holdout.calibration_tolerance or 0) > 2:
            yield f"This standard accepts PDs that are {tolerance:g} times too low."
    for each in evidence.reviewed:
        yield from (f"Condition of {each.by}: {text}" for text in each.conditions if each.status == "stands")
    if trained and standard.allow_recipe_only:
        yield RECIPE_ONLY
