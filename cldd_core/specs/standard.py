"""What evidence a release needs, written by a validator before any result."""

from cldd_core.specs.base import Id, Name, Spec
from cldd_core.specs.frontier import FrontierRequirement


class Standard(Spec):
    name: Name
    frontier: FrontierRequirement


class StoredStandard(Standard):
    id: Id
    hold_rate_needed: float
    """The true share of draws on which a recipe must hold in order to pass nine times in ten."""


BUILT_IN = Standard(name="frontier", frontier=FrontierRequirement())
