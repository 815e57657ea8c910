"""Testing a recipe under simulated selection."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from cldd_core.client.calls import Calls, Ref, id_of, in_path
from cldd_core.client.estimators import as_recipe
from cldd_core.client.fitted import file_order
from cldd_core.client.report import Report

if TYPE_CHECKING:
    from cldd_core.frontier.report import QualificationReport, SweepReport


class FrontierCalls(Calls):
    def sweep(self, recipe: Any = None, **spec: Any) -> Report[SweepReport]:
        """Explore a recipe's frontier. It is free, and never counts at the gate.

        recipe: A mapping, a `Recipe`, an estimator or the address of one in MLflow.
        spec: The sweep's other keys, such as `worlds`, `compare` and `replicates`.
        """
        request = {"recipe": as_recipe(recipe, lambda: self._file_order(spec)) or {}, **spec}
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
        recipe = (
            {"recipe": as_recipe(spec["recipe"], lambda: self._file_order(spec))} if "recipe" in spec else {}
        )
        return self.start("study", {"kind": kind, **spec, **recipe})

    def _file_order(self, spec: Mapping[str, Any]) -> list[str] | None:
        """The order of the columns, where every world is made from one book."""
        worlds = spec.get("worlds") or [spec.get("world") or {}]
        book_ids = {dict(world).get("book_id") for world in worlds}
        if len(book_ids) > 1 or not (book_id := book_ids.pop()):
            return None
        return file_order(self._get("books.spec:StoredBook", f"/v1/books/{in_path(book_id)}"))
