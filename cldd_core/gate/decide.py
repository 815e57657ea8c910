"""From facts to an answer. Eligibility needs evidence; the absence of a fault is not enough."""

from dataclasses import dataclass

from cldd_core.specs.gate import GateAnswer

ELIGIBLE = "eligible:registry-review"
UNCHECKED_SELECTION = (
    "The lender's real selection is unchecked: this standard names no book of applicants, "
    "and real approval policies are often harsher than the severity that it requires."
)


@dataclass(frozen=True)
class FrontierEvidence:
    """A sealed qualification whose digest has been checked."""

    report_id: str
    passed: bool


@dataclass(frozen=True)
class Missing:
    why: str


@dataclass(frozen=True)
class Facts:
    policy_id: str
    standard: str
    frontier: FrontierEvidence | Missing


def decide(facts: Facts) -> GateAnswer:
    holds: list[tuple[str, str]] = []
    reports: dict[str, str] = {}
    if isinstance(facts.frontier, Missing):
        holds.append(("hold:no-report", facts.frontier.why))
    else:
        reports["frontier"] = facts.frontier.report_id
        if not facts.frontier.passed:
            why = "The recipe's certified decision frontier is below the required severity in some world."
            holds.append(("hold:frontier", why))
    return GateAnswer(
        policy_id=facts.policy_id,
        standard=facts.standard,
        eligible=not holds,
        decision=holds[0][0] if holds else ELIGIBLE,
        reasons=[reason for reason, _ in holds],
        explanations=[why for _, why in holds],
        reports=list(reports.values()),
        evidence=list(reports),
        notes=[UNCHECKED_SELECTION] if reports else [],
    )
