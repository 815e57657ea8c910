"""Refusing a job whose fits could not finish, before any is made."""

from cldd_core.errors import BadInput
from cldd_core.learners.spec import LearnerSpec

MAX_SECONDS = 600
"""A third of what a worker allows one unit, which leaves room for a slower or busier machine."""
MAX_CELLS = 200_000_000
MAX_LEAVES = 10_000_000


def require_feasible(learner: LearnerSpec, rows: int, width: int, fits: int, besides: float = 0.0) -> None:
    """Refuse a unit of work that makes so many fits, and takes `besides` more seconds."""
    seconds, trees = fits * learner.fit_seconds(rows, width) + besides, learner.trees(rows)
    if rows * width > MAX_CELLS:
        excess = f"come to {rows * width:,} cells, and the limit is {MAX_CELLS:,}"
    elif seconds > MAX_SECONDS:
        excess = f"would take about {seconds:,.0f} s to fit {fits} times, and the limit is {MAX_SECONDS}"
    elif trees and trees.count * trees.leaves > MAX_LEAVES:
        excess = (
            f"could grow {trees.count * trees.leaves:,} leaves in one model, and the limit is {MAX_LEAVES:,}"
        )
    else:
        return
    raise BadInput(
        f"{rows:,} rows of {width:,} encoded columns {excess}.",
        field="recipe.learner",
        remedy="Use fewer applicants, columns, severities or levers, or fewer or smaller trees.",
        code="too-much-work",
    )
