"""What a team asks to release."""

import unicodedata
from typing import Annotated, Self

from pydantic import BeforeValidator, Field, ValidationInfo, field_validator, model_validator

from cldd_core.canonical import digest_of
from cldd_core.policies.checkpoint import Checkpoint, Decision
from cldd_core.policies.recipe import Recipe
from cldd_core.spec import Digest, Id, Name, Spec


def _composed(name: object) -> object:
    """Editors spell an accent in two ways, and both should give one ID."""
    return unicodedata.normalize("NFC", name) if isinstance(name, str) else name


class Policy(Spec):
    name: Annotated[Name, BeforeValidator(_composed)]
    checkpoint: Checkpoint | None = None
    """The trained model. An evaluation tests this, with `decision`."""
    decision: Decision | None = None
    recipe: Recipe | None = Field(None, validate_default=True)
    """How the model is trained. A qualification tests this."""

    def acceptance_digest(self) -> str | None:
        """Covers all that decides who is accepted, and so not the name."""
        if self.checkpoint is None or self.decision is None:
            return None
        return digest_of(
            [self.checkpoint.model_dump(exclude={"sample_digest", "written_with"}), self.decision]
        )

    def stored(self, policy_id: str, team: str) -> StoredPolicy:
        return StoredPolicy(**dict(self), id=policy_id, team=team, policy_digest=self.acceptance_digest())

    @field_validator("recipe")
    @classmethod
    def _has_something_to_test(cls, recipe: Recipe | None, given: ValidationInfo) -> Recipe | None:
        # A checkpoint that failed its own validation is absent from `data`, and has its own message.
        if recipe is None and given.data.get("checkpoint", True) is None:
            raise ValueError("A policy needs a recipe, a checkpoint or both")
        return recipe

    @model_validator(mode="after")
    def _decision_fits_checkpoint(self) -> Self:
        if self.decision is None:
            return self
        if self.checkpoint is None:
            raise ValueError("A decision needs a checkpoint whose scores it applies to")
        if self.decision.cutoff_points is not None and self.checkpoint.scale.kind != "points":
            raise ValueError("decision.cutoff_points needs checkpoint.scale to be of kind: points")
        return self


class StoredPolicy(Policy):
    id: Id
    team: str
    policy_digest: Digest | None = None
    """Of the checkpoint and the decision. Policies that share it share their evaluations."""


class ScoredPolicy(Spec):
    """A policy, with all that a worker needs to score it."""

    policy_id: Id
    policy_digest: Digest | None
    checkpoint: Checkpoint
    decision: Decision
    scores_file: Digest | None = None
    scores: Digest | None = None
    """The blob of that file's scores or of an uploaded model's, in the order of the rows."""
