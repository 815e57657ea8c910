"""Forecasting a new cutoff, and the test lending that proves it."""

from __future__ import annotations

from datetime import date
from typing import TYPE_CHECKING, Any

from cldd_core.client.books import BookCalls
from cldd_core.client.calls import Ref, id_of, in_path
from cldd_core.client.report import Report
from cldd_core.client.tables import TableSource, from_csv

if TYPE_CHECKING:
    import pandas as pd

    from cldd_core.experiments.spec import Assignment, OutcomesAdded, ReadoutReport, StoredExperiment
    from cldd_core.forecasts.spec import ForecastReport

_EXPERIMENT = "experiments.spec:StoredExperiment"


class ForecastCalls(BookCalls):
    def forecast(
        self, book: Ref, scores: TableSource | None = None, policy: Ref | None = None, **spec: Any
    ) -> Report[ForecastReport]:
        """Forecast the bad rate and profit of a challenger's cutoffs.

        book: Applicants, declines included.
        scores: The book's IDs and `pd`, from a model that did not see the loan that it scores.
        policy: Instead, a stored policy.
        spec: `approval_rates`, `max_risk`, `economics`, `segment`, `experiment_id` or
        `confirm_out_of_sample`.
        """
        digest = None if scores is None else self.add_artifact(scores)
        request = {"book_id": id_of(book), "scores": digest, "policy_id": policy and id_of(policy), **spec}
        return self.start("forecast", request, "cldd_core.forecasts.spec:ForecastReport")

    def add_experiment(self, name: str, **spec: Any) -> StoredExperiment:
        """Freeze the terms of test lending.

        name: What people call it.
        spec: `budget`, `outcome_window_days`, `forecast_id` and the other keys of an experiment.
        """
        return self._read(_EXPERIMENT, self._post("/v1/experiments", {"name": name, **spec}))

    def experiment(self, experiment: Ref) -> StoredExperiment:
        """An experiment's terms, and how much of its budget is spent.

        experiment: Its ID.
        """
        return self._get(_EXPERIMENT, _path(experiment))

    def experiments(self) -> list[StoredExperiment]:
        return self._get(_EXPERIMENT, "/v1/experiments")

    def assign_one(self, experiment: Ref, id: str, pd: float, amount: float) -> Assignment:
        """Whether to fund an applicant whom you are declining now.

        experiment: The experiment.
        id, pd, amount: The application's ID, the challenger's PD, and the amount asked for.
        """
        answer = self._post(f"{_path(experiment)}/assignments", {"id": id, "pd": pd, "amount": amount})
        return self._read("experiments.spec:Assignment", answer)

    def assign(self, experiment: Ref, declines: TableSource) -> pd.DataFrame:
        """`fund` and `explore_probability` for each decline, indexed by ID.

        experiment: The experiment.
        declines: Their IDs, PDs and amounts.
        """
        return from_csv(self.assign_csv(experiment, declines), ids_first=True)

    def assign_csv(self, experiment: Ref, declines: TableSource) -> bytes:
        """experiment, declines: As for `assign`, whose table this gives as a file's bytes."""
        return self._upload(f"{_path(experiment)}/assignments.csv", declines, {}).content

    def add_outcomes(self, experiment: Ref, outcomes: TableSource, as_of: date | str) -> OutcomesAdded:
        """Add or correct test loans' outcomes.

        experiment: The experiment.
        outcomes: Their IDs and outcomes.
        as_of: The day up to which they are known.
        """
        added = self._upload(f"{_path(experiment)}/outcomes", outcomes, {"as_of": str(as_of)})
        return self._read("experiments.spec:OutcomesAdded", added)

    def readout(self, experiment: Ref) -> Report[ReadoutReport]:
        """Expand, stop or continue. It is valid however often you ask.

        experiment: The experiment.
        """
        return self.start(
            "readout", {"experiment_id": id_of(experiment)}, "cldd_core.experiments.spec:ReadoutReport"
        )

    def merge_test_loans(self, experiment: Ref, applications: TableSource) -> bytes:
        """A CSV file for a book or a frame, with the test loans, their chances and their outcomes.

        experiment: The experiment.
        applications: Your own export, with the experiment's ID and outcome columns.
        """
        return self._upload(f"{_path(experiment)}/merged.csv", applications, {}).content


def _path(experiment: Ref) -> str:
    return f"/v1/experiments/{in_path(experiment)}"
