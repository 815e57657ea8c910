"""The readout job: expand, stop or continue, from the mature test loans."""

from collections import Counter
from collections.abc import Sequence
from datetime import timedelta

import numpy as np
from pydantic import TypeAdapter

from cldd_core.experiments.sequence import interval, loans_to_decide
from cldd_core.experiments.spec import Loan, ReadoutPlan, ReadoutReport, ReadoutRequest
from cldd_core.jobs import Cell, Findings, Inputs, JobKind, Whole
from cldd_core.stats.metrics import effective_size

PRIOR_LOANS = 30
"""How many loans the plan's expected bad rate counts for, in judging how many more are needed."""


def _loans(plan: ReadoutPlan, inputs: Inputs) -> list[tuple[Loan, bool]]:
    """Each with whether its window has closed.

    An early default must wait too, or the rate would be too high.
    """
    window = timedelta(days=plan.frozen.spec.outcome_window_days)
    loans = TypeAdapter(list[Loan]).validate_json(inputs.blob(plan.loans))
    return [(each, plan.as_of is not None and each.decided_at + window <= plan.as_of) for each in loans]


def _run(plan: ReadoutPlan, _: Whole, inputs: Inputs) -> ReadoutReport:
    spec, design, expected = plan.frozen.spec, plan.frozen.design, plan.frozen.expected
    every = _loans(plan, inputs)
    mature = [loan for loan, closed in every if closed]
    taken = [loan for loan in mature if loan.outcome != "not_taken_up"]
    bad, good = (np.array([loan.outcome == kind for loan in taken], bool) for kind in ("bad", "good"))
    weight, amount, pd = (
        np.array([(design.least_chance / each.chance, each.amount, each.pd) for each in taken])
        .reshape(-1, 3)
        .T
    )
    known = bad | good
    low, high = interval(bad, ~known, np.minimum(weight, 1), spec.alpha)
    rate = float(np.average(bad[known], weights=weight[known])) if known.any() else None
    expand, stop = high < design.max_bad_rate, low > design.max_bad_rate
    needed, months, notes = None, None, []
    if not (expand or stop):
        likely = ((rate or 0) * known.sum() + expected.bad_rate * PRIOR_LOANS) / (known.sum() + PRIOR_LOANS)
        if total := loans_to_decide(likely, design.max_bad_rate, spec.alpha):
            unequal = len(taken) / effective_size(weight) if taken else 1
            needed = max(round(total * unequal) - int(known.sum()), int(known.sum()) // 10, 1)
            waiting = sorted(loan.decided_at for loan, closed in every if not closed)
            window, per_month = spec.outcome_window_days / 30.44, expected.loans / spec.months
            months = window + max(needed - len(waiting), 0) / per_month
            if needed <= len(waiting) and plan.as_of:
                months = max(window + (waiting[needed - 1] - plan.as_of).days / 30.44, 0)
            to_come = (
                0
                if plan.progress.closed
                else (spec.budget - plan.progress.spent) * expected.loans / expected.lent
            )
            if needed > len(waiting) + to_come:
                notes.append("The budget is unlikely to buy enough loans: the bad rate is near the limit.")
    if unknown := int((~known).sum()):
        notes.append(
            f"{unknown:,} mature loans were overridden or have no outcome. They count against both answers."
        )
    if plan.withheld:
        notes.append(f"{plan.withheld:,} loans are in a blind frame, and are left out.")
    return ReadoutReport(
        request=ReadoutRequest(experiment_id=plan.experiment_id),
        experiment=plan.frozen,
        progress=plan.progress,
        as_of=plan.as_of,
        decision="expand" if expand else "stop" if stop else "continue",
        rate=rate,
        low=low,
        high=high,
        mean_pd=float(np.average(pd, weights=weight)) if taken else None,
        mature=Counter(loan.outcome for loan in mature),
        immature=len(every) - len(mature),
        withheld=plan.withheld,
        gross_loss=design.economics.loss_given_default * amount[bad].sum(),
        net_cost=0.0 - design.economics.profit(amount[known].sum(), amount[bad].sum()),
        loans_needed=needed,
        months_needed=months,
        notes=[*notes, "It speaks for eligible declines who take up an offer, and for nobody else."],
    )


def _assemble(plan: ReadoutPlan, results: Sequence[ReadoutReport], inputs: Inputs) -> Findings[ReadoutReport]:
    """A row for each month's loans. None names a loan, since a frame may yet be made of them."""
    counts = Counter(
        (f"{loan.decided_at:%Y-%m}", closed, loan.outcome) for loan, closed in _loans(plan, inputs)
    )
    rows: list[dict[str, Cell]] = [
        {"vintage": vintage, "mature": closed, "outcome": outcome, "loans": count}
        for (vintage, closed, outcome), count in sorted(counts.items())
    ]
    return Findings(results[0], rows or [{"vintage": None, "mature": None, "outcome": None, "loans": 0}])


READOUT = JobKind(ReadoutPlan, Whole, ReadoutReport, lambda plan, inputs: [Whole()], _run, _assemble)
