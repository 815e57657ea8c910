"""The recipe and worlds of a request, as a list of assumptions."""

from collections.abc import Iterable

from cldd_core.render import words
from cldd_core.render.blocks import Facts
from cldd_core.specs.base import Spec
from cldd_core.specs.policy import Policy
from cldd_core.specs.recipe import Recipe


def recipe_name(recipe: Recipe) -> str:
    calibration = "no" if recipe.calibration == "none" else recipe.calibration
    return f"{recipe.learner.kind}, {calibration} calibration, {recipe.lever.kind}"


def described(spec: Spec) -> str:
    """A learner, lever or world: its kind, then its settings."""
    settings = spec.model_dump(mode="json")
    kind = settings.pop("kind")
    for nested in ("params", "economics"):
        settings |= settings.pop(nested, {})
    return f"{kind} ({words.inline(settings)})" if settings else str(kind)


def recipe_facts(recipe: Recipe) -> Facts:
    return [
        ("Learner", described(recipe.learner)),
        ("Calibration", recipe.calibration),
        ("Lever", described(recipe.lever)),
    ]


def world_facts(worlds: Iterable[Spec]) -> Facts:
    return [("World", described(world)) for world in worlds]


def policy_facts(policy: Policy) -> Facts:
    rest = policy.model_dump(include=Policy.model_fields.keys() - {"name", "recipe"}, exclude_none=True)
    return [*recipe_facts(policy.recipe), *((part.capitalize(), words.inline(rest[part])) for part in rest)]
