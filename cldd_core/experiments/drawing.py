"""Who is funded. It loads no numerical library, since it runs at the moment of a decision."""

import hmac
import math

from cldd_core.experiments.spec import Applicant, Assignment, Design, FrozenExperiment, Progress, Why


def risk(pd: float, odds_multiple: float) -> float:
    return odds_multiple * pd / (1 + (odds_multiple - 1) * pd)


def chance(design: Design, pd: float, amount: float) -> float:
    """In proportion to the root of an outcome's variance over its expected loss, which buys precision
    cheapest.
    """
    wanted = design.scale * math.sqrt((1 - risk(pd, design.odds_multiple)) / amount)
    return round(min(max(wanted, design.least_chance), 1), 12)


def ticket(key: bytes, applicant_id: str) -> float:
    """Uniform from 0 to 1. Nobody without the key can foresee it, and the service can repeat it."""
    return int.from_bytes(hmac.digest(key, applicant_id.encode(), "sha256")[:7]) / 2**56


def assign(
    experiment: FrozenExperiment, key: bytes, applicants: list[Applicant], before: Progress
) -> tuple[list[Assignment], Progress]:
    """The budget is checked before the draw, so each recorded chance is the real one.

    The first eligible request that does not fit closes it for all. Otherwise it would end on small loans
    alone.
    """
    design, spent, closed, made = experiment.design, before.spent, before.closed, []
    for each in applicants:
        why: Why = "drawn"
        if each.pd > design.cutoff:
            why = "above-cutoff"
        elif each.amount > design.max_amount:
            why = "amount-too-large"
        elif closed := closed or spent + each.amount > experiment.spec.budget:
            why = "budget-spent"
        probability = chance(design, each.pd, each.amount) if why == "drawn" else 0.0
        fund = probability > 0 and ticket(key, each.id) < probability
        spent += each.amount * fund
        made.append(Assignment(id=each.id, fund=fund, explore_probability=probability, reason=why))
    assigned, funded = before.assigned + len(made), before.funded + sum(each.fund for each in made)
    return made, Progress(
        batches=before.batches + 1, assigned=assigned, funded=funded, spent=spent, closed=closed
    )
