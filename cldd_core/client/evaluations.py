"""Judging a trained model, choosing its cutoff and sizing its test."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from cldd_core.client.calls import Ref, id_of, in_path
from cldd_core.client.report import Report
from cldd_core.client.tables import TableSource
from cldd_core.errors import Conflict

if TYPE_CHECKING:
    from cldd_core.evaluations.detail import Detail
    from cldd_core.evaluations.spec import Sizing, Verdict
    from cldd_core.frames.spec import StoredFrame
    from cldd_core.thresholds.spec import ThresholdReport

from cldd_core.client.books import BookCalls

_VERDICT = "cldd_core.evaluations.spec:Verdict"


class EvaluationCalls(BookCalls):
    def evaluate(
        self, policy: Ref, frame: Ref, scores: TableSource | dict[str, TableSource] | None = None, **spec: Any
    ) -> Report[Verdict]:
        """Judge a trained model on a frame. It spends a look, unless no outcomes could give a pass.

        policy: A stored policy with a checkpoint and a decision.
        frame: The frame.
        scores: For a `scores` checkpoint, the frame's IDs (a column or a named index) and `pd`.
            For several policies, a dict of such tables by policy ID.
        spec: `together_with`, `incumbent_id`, `provisional`, `as_of` or `spend_look`.
        """
        tables = scores if isinstance(scores, dict) else {} if scores is None else {id_of(policy): scores}
        files = {key: self.add_artifact(table) for key, table in tables.items()}
        request = {"policy_id": id_of(policy), "frame_id": id_of(frame), "scores": files, **spec}
        return self.start("evaluation", request, _VERDICT)

    def rejudge(self, evaluation: Ref) -> Report[Verdict]:
        """Judge the same scores by this release's metrics, at no look. Earlier holds stand.

        evaluation: A report of an earlier metric revision.
        """
        started = self._post(f"/v1/reports/{in_path(evaluation)}/rejudge")
        return Report(self.connection, started.json()["report_id"], _VERDICT)

    def detail(self, evaluation: Ref) -> Detail:
        """The figures behind a verdict, for validators.

        evaluation: Its report, which is waited for.
        """
        try:
            return self._get("evaluations.detail:Detail", f"/v1/reports/{in_path(evaluation)}/detail")
        except Conflict as error:
            if error.code != "not-sealed":
                raise
        return self.detail(self.report(evaluation).wait())

    def release(self, evaluation: Ref) -> StoredFrame:
        """Let a team read its figures. The frame is never blind again.

        evaluation: The team's report.
        """
        return self._read("frames.spec:StoredFrame", self._post(f"/v1/reports/{in_path(evaluation)}/release"))

    def choose_threshold(
        self, policy: Ref, book: Ref, scores: TableSource | None = None, **spec: Any
    ) -> Report[ThresholdReport]:
        """Find the loosest cutoff whose bad rate on a book is shown to be within a limit.

        policy: A stored policy with a checkpoint.
        book: Loans that the model was not trained on.
        scores: For a `scores` checkpoint, the book's IDs and `pd`.
        spec: `max_risk`, and optionally `alpha`, `min_accepted` or `thresholds`.
        """
        digest = None if scores is None else self.add_artifact(scores)
        request = {"policy_id": id_of(policy), "book_id": id_of(book), "scores": digest, **spec}
        return self.start("threshold", request, "cldd_core.thresholds.spec:ThresholdReport")

    def plan(self, max_risk: float, **spec: Any) -> Sizing:
        """How many loans a holdout needs, and how many declines to fund.

        max_risk: The bad rate to be shown, as a share.
        spec: The other options of `cldd plan`, such as `true_rate` and `swap_in_share`.
        """
        return self._read(
            "evaluations.spec:Sizing", self._post("/v1/sizings", {"max_risk": max_risk, **spec})
        )
