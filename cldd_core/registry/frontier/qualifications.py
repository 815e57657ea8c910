"""Qualification: the service draws the seeds and counts the attempts, so nobody can re-roll."""

import hmac

import sqlalchemy as sa

from cldd_core.canonical import canonical_bytes, content_id
from cldd_core.errors import BadInput, Conflict
from cldd_core.frontier.spec import Attempt, FrontierRequirement, QualificationPlan, QualifyRequest
from cldd_core.policies.recipe import Recipe
from cldd_core.policies.spec import StoredPolicy
from cldd_core.records.job import Job
from cldd_core.registry import jobs, policies, sharing, standards
from cldd_core.registry.access import Caller, Permission
from cldd_core.registry.inputs import StoredInputs
from cldd_core.registry.standards import Published
from cldd_core.registry.tokens import DAY
from cldd_core.store import ledger
from cldd_core.store.database import Database, Now, as_datetime, now
from cldd_core.store.secret import read_secret
from cldd_core.store.tables import attempts

KIND = "qualification"


def report_id_for(policy: StoredPolicy, standard: Published) -> str:
    """The policy's name plays no part: a renamed copy has the same report."""
    frontier_only = _frontier_only_id(policy, standard)
    realistic = standard.spec.frontier and standard.spec.frontier.realistic_selection
    return content_id("report", frontier_only, "realistic") if realistic else frontier_only


def report_ids_ever(policy: StoredPolicy, standard: Published) -> set[str]:
    """With the ID of a qualification from before the standard asked for a realistic selection."""
    return {report_id_for(policy, standard), _frontier_only_id(policy, standard)}


def _frontier_only_id(policy: StoredPolicy, standard: Published) -> str:
    return content_id("report", policy.team, KIND, policy.recipe, standard.id)


def paid_for(tx: sa.Connection, policy: StoredPolicy, standard: Published) -> bool:
    """Whether the recipe spent its attempt before the standard asked for a realistic selection."""
    return jobs.lookup(tx, _frontier_only_id(policy, standard)) is not None


def submit(db: Database, caller: Caller, request: QualifyRequest) -> Job:
    # Imported here so that the gate does not wait for numpy.
    from cldd_core.frontier.qualification import cannot_pass, units_needed

    caller.require(Permission.SUBMIT)
    with db.read() as tx:
        policy = policies.find(tx, caller, request.policy_id)
        standard = standards.find(tx, request.standard)
        requirement = standard.spec.frontier
        if policy.recipe is None:
            remedy = "Add `recipe` to it, or judge its checkpoint with `cldd evaluate`."
            raise BadInput("The policy has no recipe to qualify.", field="policy_id", remedy=remedy)
        if requirement is None:
            remedy = "Judge the policy's checkpoint with `cldd evaluate`."
            raise BadInput("The standard asks for no qualification.", field="standard", remedy=remedy)
        # Before the plan is checked, since its refusals name the book's columns too.
        if not jobs.lookup(tx, report_id_for(policy, standard)):
            sharing.require_open_to(tx, requirement.book_ids, policy.team)
        seed = _draw_seed(tx, policy.recipe, requirement)
    plan = QualificationPlan(
        policy_id=policy.id,
        standard=request.standard,
        recipe=policy.recipe,
        requirement=requirement,
        seed=seed,
        earlier_attempts=[],
        realistic=requirement.realistic_selection,
    )
    inputs = StoredInputs(db)
    report_id, units = report_id_for(policy, standard), jobs.split(db, KIND, plan, inputs)
    hopeless, first = cannot_pass(plan, inputs), units_needed(plan, [], inputs)
    with ledger.locked(db) as tx:
        if job := jobs.lookup(tx, report_id):
            return job
        earlier = _earlier_attempts(tx, policy.team, request.standard)
        plan = plan.model_copy(update={"earlier_attempts": earlier})
        if hopeless or paid_for(tx, policy, standard):
            return jobs.start(
                tx, caller, report_id, policy.team, KIND, plan, units, first, **dict(request), free=True
            )
        _require_budget(earlier, now(tx), request.standard, requirement)
        job = jobs.start(tx, caller, report_id, policy.team, KIND, plan, units, first, **dict(request))
        charge = {"report_id": report_id, "team": policy.team, "standard": request.standard}
        tx.execute(attempts.insert().values(**charge, created_at=Now()))
        return job


def _draw_seed(tx: sa.Connection, recipe: Recipe, requirement: FrontierRequirement) -> int:
    """No name and no team enters the hash, so neither a copy nor a colleague gets other draws."""
    secret = read_secret(tx)
    return int.from_bytes(hmac.digest(secret, canonical_bytes([recipe, requirement]), "sha256")[:16])


def _earlier_attempts(tx: sa.Connection, team: str, standard: str) -> list[Attempt]:
    own = sa.select(attempts).where(attempts.c.team == team, attempts.c.standard == standard)
    rows = tx.execute(own.order_by(attempts.c.created_at))
    return [Attempt(report_id=row.report_id, submitted_at=as_datetime(row.created_at)) for row in rows]


def _require_budget(earlier: list[Attempt], at: float, standard: str, rule: FrontierRequirement) -> None:
    window = rule.attempt_window_days * DAY
    spent = [a.submitted_at.timestamp() for a in earlier if a.submitted_at.timestamp() > at - window]
    if len(spent) >= rule.attempts:
        reopens = as_datetime(spent[-rule.attempts] + window)
        raise Conflict(
            f"Your team has spent its {rule.attempts} attempts under {standard!r} "
            f"in the last {rule.attempt_window_days:g} days.",
            field="standard",
            remedy=f"Explore with sweeps, which are free. The next attempt opens at {reopens:%F %R} UTC.",
            code="attempts-spent",
        )
