"""One attempt to qualify a policy's recipe under a standard."""

from datetime import datetime
from typing import Annotated

from pydantic import Field, PlainSerializer

from cldd_core.specs.base import Id, Name, Spec
from cldd_core.specs.frontier import FrontierRequirement
from cldd_core.specs.recipe import Recipe


class Attempt(Spec):
    report_id: Id
    submitted_at: datetime


class QualificationRequest(Spec):
    policy_id: Id
    standard: Name
    recipe: Recipe
    requirement: FrontierRequirement


class QualificationPlan(QualificationRequest):
    seed: Annotated[int, Field(ge=0, lt=2**128), PlainSerializer(str, when_used="json")]
    """Drawn by the service. It is a decimal string in JSON, whose readers would round so long a number."""
    earlier_attempts: list[Attempt] = Field(default_factory=list)
