"""What a unit of work measures. These travel through the database as JSON."""

from cldd_core.frontier.envelope_spec import BOUNDED
from cldd_core.spec import Spec, omitted_at
from cldd_core.swap_ins.report import AtLender

DIALS = tuple(BOUNDED)
FIGURES = (
    "declined_n",
    "declined_rate",
    "declined_mean_pd",
    "declined_ece",
    "declined_auc",
    "observed_ratio",
    "swap_in_n",
    "swap_in_rate",
    "swap_in_mean_pd",
    "swap_in_true_risk",
    "swap_in_ratio",
    "swap_in_profit",
    "swap_out_profit",
    "labels_bought",
    "label_principal",
    "label_cost",
    "empc",
    "emp_world",
)


class Totals(Spec):
    """Sums over some applicants, which can be pooled across replicates."""

    n: int
    predicted: float
    bad: float
    true_risk: float = 0.0


class Grade(Spec):
    """One lever in one round."""

    figures: dict[str, int | float]
    undefined: dict[str, str]
    """The reason for each of `FIGURES` that has no value."""
    unfitted: str | None = None
    """Why there was no model to grade."""
    reliability: tuple[Totals, ...] = ()
    swaps: dict[str, Totals] | None = None


class Round(Spec):
    severity: float
    dials: dict[str, float]
    grades: list[Grade]
    """In the order of the plan's levers."""


class Unit(Spec):
    """One replicate in one world or, with `lender`, that world's check at a realistic selection."""

    world: int
    """Its position among the plan's worlds."""
    replicate: int
    lender: str | None = omitted_at(None)


class Replicate(Unit):
    rounds: list[Round]
    at_lender: list[AtLender] = omitted_at([])
    """In the order of the plan's levers."""
