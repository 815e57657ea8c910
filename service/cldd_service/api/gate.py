from cldd_core.registry import gate
from cldd_core.specs.base import Id, Name
from cldd_core.specs.gate import GateAnswer, GateQuestion
from cldd_service.api.context import Db, Who, guarded_router

router = guarded_router("gate")


@router.get("/gate")
def ask_gate(db: Db, caller: Who, policy: Id, standard: Name) -> GateAnswer:
    """Whether a policy is eligible under a standard, with every reason if it is not."""
    return gate.ask(db, caller, policy, standard)


@router.post("/gate")
def ask_gate_about_spec(db: Db, caller: Who, question: GateQuestion) -> GateAnswer:
    """The same answer for a policy given by its content. The policy is not stored."""
    return gate.ask(db, caller, question.policy, question.standard)
