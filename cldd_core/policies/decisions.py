"""From a checkpoint's raw scores to who is accepted. No label enters here."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from cldd_core.books import conditions
from cldd_core.books.special_values import as_written
from cldd_core.errors import BadInput
from cldd_core.jobs import Inputs
from cldd_core.policies import estimator_model, onnx_model, scorecard
from cldd_core.policies.checkpoint import (
    Decision,
    EstimatorCheckpoint,
    OnnxCheckpoint,
    Review,
    Scale,
    ScorecardCheckpoint,
    Sigmoid,
)
from cldd_core.policies.spec import ScoredPolicy
from cldd_core.stats.arrays import Flags, Floats


@dataclass(frozen=True)
class Decisions:
    pd: Floats
    accepted: Flags
    reviewed: Flags
    overloaded: Flags
    """Due for review, but past its capacity."""
    disallowed: Flags


class Scored:
    """A policy's calibrated PDs for some rows, ready to be cut at any threshold."""

    def __init__(self, model: ScoredPolicy, features: pd.DataFrame, inputs: Inputs) -> None:
        features = as_written(features)
        self._rule, self._scale = model.decision, model.checkpoint.scale
        self._disallowed = disallowed(self._rule, features)
        self._routed = np.full(len(features), np.nan)
        for route in reversed(self._rule.routes):
            met = conditions.meets(conditions.column(features, route.column), route)
            self._routed[met] = route.accept_at_or_below

        pds = as_pd(raw_scores(model, features, inputs), self._scale)
        unusable = ~((pds >= 0) & (pds <= 1))
        if (unusable & ~self._disallowed).any():
            raise BadInput(
                f"Policy {model.policy_id} gives no PD from 0 to 1 for some rows, such as one with "
                f"{features.iloc[int((unusable & ~self._disallowed).argmax()), :12].to_dict()}.",
                field="checkpoint",
                remedy="Cover blanks and every value, bar them under decision.allowed_inputs, "
                "or declare checkpoint.scale.",
                code="unscored-rows",
            )
        self.pd = self._rounded(
            np.where(unusable, 1.0, _calibrated(np.where(unusable, 1.0, pds), self._rule))
        )

    def decide(self, weight: Floats, threshold: float | None = None) -> Decisions:
        rule = self._rule
        usual = self._own_threshold() if threshold is None else threshold
        limit = self._rounded(np.where(np.isnan(self._routed), usual, self._routed))
        accepted = ~self._disallowed & (self.pd <= limit if rule.ties == "accept" else self.pd < limit)
        due = self._disallowed & (rule.on_disallowed == "review")
        reviewed = due
        if review := rule.review:
            due = due | (~self._disallowed & ~accepted & (self.pd <= self._rounded(np.array(review.up_to))))
            reviewed = self._within_capacity(due, review, weight)
            if review.on_overload == "accept":
                accepted = accepted | (due & ~reviewed & ~self._disallowed)
        return Decisions(self.pd, accepted, reviewed, due & ~reviewed, self._disallowed)

    def _own_threshold(self) -> float:
        if self._rule.accept_at_or_below is not None:
            return self._rule.accept_at_or_below
        return float(as_pd(np.array([self._rule.cutoff_points], float), self._scale)[0])

    def _within_capacity(self, due: Flags, review: Review, weight: Floats) -> Flags:
        """People first take the cases that the fallback would serve worst. A tie is never split."""
        urgency = np.where(self._disallowed, -2, self.pd if review.on_overload == "decline" else -self.pd)
        group = np.unique(urgency[due], return_inverse=True)[1]
        fits = np.cumsum(np.bincount(group, weight[due])) <= review.capacity * weight.sum() * (1 + 1e-12)
        reviewed = due.copy()
        reviewed[due] = fits[group]
        return reviewed

    def _rounded(self, values: Floats) -> Floats:
        return values.astype(self._rule.precision).astype(np.float64)


def disallowed(rule: Decision, features: pd.DataFrame) -> Flags:
    barred = np.zeros(len(features), bool)
    for condition in rule.allowed_inputs:
        barred |= ~conditions.meets(conditions.column(features, condition.column), condition)
    return barred


def as_pd(raw: Floats, scale: Scale) -> Floats:
    if scale.kind == "pd":
        return raw
    if scale.kind == "log-odds":
        return np.asarray(expit(raw))
    doublings = (
        (raw - scale.anchor_points) / scale.points_to_double * (1 if scale.higher_is == "safer" else -1)
    )
    return np.asarray(expit(-math.log(scale.anchor_odds) - doublings * math.log(2)))


def raw_scores(model: ScoredPolicy, features: pd.DataFrame, inputs: Inputs) -> Floats:
    checkpoint, features = model.checkpoint, as_written(features)
    if model.scores:
        return np.frombuffer(inputs.blob(model.scores), "<f8")
    if isinstance(checkpoint, ScorecardCheckpoint):
        return scorecard.total_points(checkpoint, features)
    content, allowed = inputs.blob(checkpoint.digest), ~disallowed(model.decision, features)
    if isinstance(checkpoint, EstimatorCheckpoint):
        return estimator_model.score(checkpoint, content, features, allowed)
    assert isinstance(checkpoint, OnnxCheckpoint)
    return onnx_model.score(checkpoint, content, inputs.blob(checkpoint.sample_digest), features, allowed)


def _calibrated(pds: Floats, rule: Decision) -> Floats:
    if rule.calibration is None:
        return pds
    if isinstance(rule.calibration, Sigmoid):
        return np.asarray(expit(rule.calibration.slope * logit(pds) + rule.calibration.intercept))
    before, after = np.array(rule.calibration.points).T
    return np.asarray(np.interp(pds, before, after))
