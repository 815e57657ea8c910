"""Testing a recipe under simulated selection."""

from typing import TYPE_CHECKING, Any

from cldd_core.client.calls import Calls, Ref, id_of
from cldd_core.client.estimators import as_recipe
from cldd_core.client.report import Report

if TYPE_CHECKING:
    from cldd_core.frontier.report import QualificationReport, SweepReport


class FrontierCalls(Calls):
    def sweep(self, recipe: Any = None, **spec: Any) -> Report[SweepReport]:
        """Explore a recipe's frontier. It is free, and never counts at the gate.

        recipe: A mapping, a `Recipe`, or an estimator for `recipe_from`.
        spec: The sweep's other keys, such as `worlds`, `compare` and `replicates`.
        """
        request = {"recipe": as_recipe(recipe) or {}, **spec}
        return self.start("sweep", request, "cldd_core.frontier.report:SweepReport")

    def qualify(self, policy: Ref, standard: str) -> Report[QualificationReport]:
        """Test a recipe on draws that the service picks. A new recipe spends one attempt.

        policy: A stored policy with a recipe.
        standard: The name of a standard with a `frontier`.
        """
        request = {"policy_id": id_of(policy), "standard": standard}
        return self.start("qualification", request, "cldd_core.frontier.report:QualificationReport")

    def check_envelope(self, sealed: Ref, batch: Ref) -> Report[Any]:
        """Whether real decisions lie inside the range where a recipe held.

        sealed: A sweep or a qualification.
        batch: A book of applicants and decisions. It needs no outcomes.
        """
        return self.start(
            "envelope-check", {"report_id": self.report(sealed).wait().id, "book_id": id_of(batch)}
        )

    def study(self, kind: str, **spec: Any) -> Report[Any]:
        """Run a study on your own seed.

        kind: "counterfactual", "feedback", "surface", "maturity" or "fidelity".
        spec: Its other keys. `recipe` may be an estimator.
        """
        recipe = {"recipe": as_recipe(spec["recipe"])} if "recipe" in spec else {}
        return self.start("study", {"kind": kind, **spec, **recipe})
