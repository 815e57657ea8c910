"""Recipes, worlds, policies and criteria, as lists of facts."""

from collections.abc import Iterable

from cldd_core.frames.manifest import Criteria, SliceCriterion
from cldd_core.learners.estimator.columns import is_bare
from cldd_core.learners.estimator.description import outline
from cldd_core.learners.estimator.learner import Estimator
from cldd_core.policies.recipe import Recipe
from cldd_core.policies.spec import Policy
from cldd_core.render import words
from cldd_core.render.blocks import Facts
from cldd_core.spec import Spec


def recipe_name(recipe: Recipe) -> str:
    calibration = "no" if recipe.calibration == "none" else recipe.calibration
    learner = recipe.learner
    if isinstance(learner, Estimator):
        added = "" if recipe.calibration == "none" else f"{calibration} calibration, "
        return f"{outline(learner.estimator):.120}, {added}{recipe.lever.kind}"
    return f"{learner.kind}, {calibration} calibration, {recipe.lever.kind}"


def described(spec: Spec) -> str:
    """A learner, lever or world: its kind, then its settings."""
    settings = spec.model_dump(mode="json")
    kind = settings.pop("kind")
    for nested in ("params", "economics"):
        settings |= settings.pop(nested, {})
    settings = {name: value for name, value in settings.items() if value is not None}
    return f"{kind} ({words.inline(settings)})" if settings else str(kind)


def recipe_facts(recipe: Recipe) -> Facts:
    learner = recipe.learner
    return [
        *(_estimator_facts(learner) if isinstance(learner, Estimator) else [("Learner", described(learner))]),
        ("Calibration", recipe.calibration),
        ("Lever", described(recipe.lever)),
    ]


def _estimator_facts(learner: Estimator) -> Facts:
    """Its settings are too many to list here, and stand among those of the request."""
    facts = [("Learner", outline(learner.estimator)), ("Columns", ", ".join(learner.listed or ["all"]))]
    if is_bare(learner.estimator):
        facts.append(("Preparation", "the service's, where the estimator cannot read the text or blanks"))
    if learner.written_with:
        facts.append(("Client's libraries", words.inline(learner.written_with)))
    return facts


def world_facts(worlds: Iterable[Spec]) -> Facts:
    return [("World", described(world)) for world in worlds]


def policy_name(policy: Policy) -> str:
    recipe = recipe_name(policy.recipe) if policy.recipe else None
    model = f"trained model ({policy.checkpoint.kind})" if policy.checkpoint else None
    return " · ".join(filter(None, [recipe, model]))


def policy_facts(policy: Policy) -> Facts:
    """Summarise a policy. A scorecard or calibration curve is too long to list in full."""
    facts = list(recipe_facts(policy.recipe)) if policy.recipe else []
    if model := policy.checkpoint:
        facts += [("Checkpoint", model.kind), ("Trained on", model.trained_on or "not stated")]
    if rule := policy.decision:
        cutoff = rule.model_dump(include={"accept_at_or_below", "cutoff_points", "review"}, exclude_none=True)
        routes = f", and {words.plural(len(rule.routes), 'route')}" if rule.routes else ""
        facts += [("Decision", words.inline(cutoff) + routes), ("Digest", policy.acceptance_digest() or "")]
    return facts


def criteria_facts(criteria: Criteria) -> Facts:
    def demands(rule: Criteria | SliceCriterion) -> str:
        coverage = f" and {words.limit(rule.min_coverage)}" if rule.min_coverage else ""
        return (
            f"defaults bounded by {words.limit(rule.max_risk or criteria.max_risk)}, "
            f"with at least {rule.min_accepted:,}{coverage} accepted"
        )

    facts = [("Criteria", demands(criteria))]
    if criteria.max_review_share < 1:
        facts.append(("Review", f"at most {words.limit(criteria.max_review_share)}"))
    if criteria.max_auc_loss is not None:
        facts.append(("AUC", f"shown to be at most {criteria.max_auc_loss:g} under the incumbent's"))
    for rule in criteria.slices:
        values = words.listed(rule.values) if rule.values else "every value"
        facts.append(("Slices", f"{rule.column} ({values}): {demands(rule)}"))
    return facts
