"""What a team asks to release."""

from cldd_core.specs.base import Id, Name, Spec
from cldd_core.specs.recipe import Recipe


class Policy(Spec):
    name: Name
    recipe: Recipe


class StoredPolicy(Policy):
    id: Id
    team: str


class QualifyRequest(Spec):
    policy_id: Id
    standard: Name
