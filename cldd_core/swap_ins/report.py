"""What was found about a recipe at one lender's selection."""

from typing import Literal

from cldd_core.fairness.spec import Attribute
from cldd_core.levers.spec import IncumbentScore
from cldd_core.spec import Spec, omitted_at

OWN = "own"
Result = Literal["pass", "fail", "undecided"]


class Finding(Spec):
    check: Literal["data", "fit", "swap-ins", "funded", "bands", "spread", "ranking"]
    result: Result
    text: str


class SwapIns(Spec):
    n: int
    mean_pd: float
    rate: float
    """Forecast for the lender's own declines, and known for a simulated lender's."""
    low: float
    high: float


class AtLender(Spec):
    world: int
    """Its position among the request's worlds, from 0."""
    lender: str
    """`own` for the book's real decisions, or a simulated lender."""
    lever: str
    applicants: int
    lender_rate: float
    approval_rate: float
    swap_ins: SwapIns | None = None
    findings: list[Finding]
    fairness: list[Attribute] = omitted_at([])
    would_hold: IncumbentScore | None = None
    """A lever with which the recipe passed in a sweep on the default seed."""

    @property
    def result(self) -> Result:
        results = {finding.result for finding in self.findings}
        return "fail" if "fail" in results else "pass" if results == {"pass"} else "undecided"
