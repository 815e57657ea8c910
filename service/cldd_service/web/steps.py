"""What can be done next with a policy, by whoever is looking."""

from collections.abc import Iterator
from dataclasses import dataclass
from urllib.parse import urlencode

from cldd_core.gate import reasons
from cldd_core.gate.spec import GateAnswer, Promotion
from cldd_core.gate.standard import Standard
from cldd_core.policies.spec import StoredPolicy
from cldd_core.registry.access import Permission


@dataclass(frozen=True)
class Step:
    label: str
    path: str
    needs: Permission | None = Permission.SUBMIT


def address(path: str, **query: object) -> str:
    given = urlencode({key: value for key, value in query.items() if value is not None})
    return f"{path}?{given}" if given else path


def job(name: str, **query: object) -> str:
    return address(f"/jobs/new/{name}", **query)


def changed_copy(policy_id: str) -> Step:
    return Step("Make a changed copy", address("/policies/new", like=policy_id))


def at_gate(
    policy: StoredPolicy, standard: Standard, answer: GateAnswer, live: list[Promotion]
) -> Iterator[Step]:
    under = {"standard": standard.name}
    is_live = any((record.policy_id, record.slot) == (policy.id, standard.slot) for record in live)
    if answer.eligible and not is_live:
        yield Step("Promote", address(f"/policies/{policy.id}/promote", **under), Permission.PROMOTE)
    if standard.frontier and policy.recipe and "frontier" not in answer.evidence:
        yield Step("Qualify", job("qualification", policy_id=policy.id, **under))
    again = {reasons.NOT_BLIND, reasons.LABELS_REVISED} & set(answer.reasons)
    if standard.holdout and policy.policy_digest and ("holdout" not in answer.evidence or again):
        yield Step("Evaluate", job("evaluation", policy_id=policy.id, series=standard.holdout.series))
    if answer.evidence:
        if set(answer.reasons) - {reasons.NO_REPORT, reasons.SIGN_OFF}:
            yield changed_copy(policy.id)
        yield Step("Validation report", address(f"/policies/{policy.id}/report", **under), None)
    if is_live:
        yield Step("Monitor it", address("/monitors/new", policy_id=policy.id))
        yield Step("Roll back", address(f"/policies/{policy.id}/rollback", **under), Permission.PROMOTE)
