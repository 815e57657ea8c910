"""A trained model, and the rule that turns its scores into decisions."""

from itertools import pairwise
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from cldd_core.books.spec import Allowed, Value, Values
from cldd_core.learners.estimator.described import Versions
from cldd_core.spec import Digest, Id, Name, Share, Spec

MAX_ARTIFACT_BYTES = 128 * 2**20
UPLOADED = ("onnx", "estimator")
"""The kinds of checkpoint whose file the service holds, and runs in a limited process."""

Points = Annotated[float, Field(ge=-1e9, le=1e9)]


class Scale(Spec):
    """What a model's raw score means. The last four fields describe points."""

    kind: Literal["pd", "log-odds", "points"] = "pd"
    higher_is: Literal["safer", "riskier"] = "safer"
    anchor_points: Points = 600.0
    anchor_odds: float = Field(50.0, ge=1e-6, le=1e6)
    """Good loans for each bad one at `anchor_points`."""
    points_to_double: float = Field(20.0, ge=1e-6, le=1e6)

    @model_validator(mode="after")
    def _points_are_declared(self) -> Self:
        if self.kind != "points" and self != Scale.model_construct(kind=self.kind):
            raise ValueError("higher_is, the anchor and points_to_double apply only to kind: points")
        return self


class BaseCheckpoint(Spec):
    trained_on: Id | None = None
    """The book that it was fitted on. Without it, no evaluation can show integrity."""
    scale: Scale = Field(default_factory=Scale)


class ScoresCheckpoint(BaseCheckpoint):
    """Any model. Its team scores the frame's features and sends the file."""

    kind: Literal["scores"]
    digest: Digest
    """The team's attestation of which model that is."""


class OnnxCheckpoint(BaseCheckpoint):
    kind: Literal["onnx"]
    digest: Digest
    """Of the model's file, as uploaded to `/v1/artifacts`."""
    sample_digest: Digest
    """Of a table of inputs with the team's own scores for them, which the model must reproduce."""
    inputs: list[Name] | None = Field(None, min_length=1, max_length=1000)
    """The features in order, for a model that takes one matrix. Otherwise its inputs' names are used."""
    output: Name | None = None
    """By default the last."""
    bad_class: Value = "1"
    classes: Values | None = None
    """The class of each column of the output, if the model does not record them."""


class EstimatorCheckpoint(BaseCheckpoint):
    """A fitted estimator, as a skops file."""

    kind: Literal["estimator"]
    digest: Digest
    """Of the file, as uploaded to `/v1/artifacts`."""
    inputs: list[Name] = Field(min_length=1, max_length=1000)
    """The features that it is given, in order."""
    bad_class: Value = "1"
    sample_digest: Digest | None = None
    """Of a table of inputs with the team's own scores for them, which the model must reproduce."""
    written_with: Versions = Field(default={})
    """The versions of its libraries where it was saved."""


class PointsBand(Spec):
    below: float | None = None
    """Values under this, and not in an earlier band. The last band may leave it out."""
    points: Points


class Characteristic(Spec):
    column: Name
    missing: Points | None = None
    values: dict[Value, Points] = Field(default={}, max_length=5000)
    """Categories, or special codes among numbers. They come before the bands."""
    bands: list[PointsBand] = Field(default=[], max_length=200)
    other: Points | None = None

    @model_validator(mode="after")
    def _bands_rise(self) -> Self:
        edges = [float("inf") if band.below is None else band.below for band in self.bands]
        if any(low >= high for low, high in pairwise(edges)):
            raise ValueError("Each band's `below` must be above the one before it")
        return self


class ScorecardCheckpoint(BaseCheckpoint):
    kind: Literal["scorecard"]
    base: Points = 0.0
    characteristics: list[Characteristic] = Field(min_length=1, max_length=200)
    scale: Scale = Field(default_factory=lambda: Scale(kind="points"))


Checkpoint = Annotated[
    ScoresCheckpoint | OnnxCheckpoint | EstimatorCheckpoint | ScorecardCheckpoint, Field(discriminator="kind")
]


class Sigmoid(Spec):
    """A line in log odds."""

    kind: Literal["sigmoid"]
    slope: float = Field(gt=0, le=1000)
    intercept: float = Field(ge=-1000, le=1000)


class Curve(Spec):
    """Straight lines between (PD, calibrated PD) pairs, as an isotonic fit gives."""

    kind: Literal["curve"]
    points: list[tuple[Share, Share]] = Field(min_length=2, max_length=10_000)

    @model_validator(mode="after")
    def _rises(self) -> Self:
        if any(a[0] >= b[0] or a[1] > b[1] for a, b in pairwise(self.points)):
            raise ValueError("The points must rise from left to right")
        return self


class Route(Allowed):
    """A subgroup with its own threshold. The first route that a row meets applies."""

    accept_at_or_below: Share


class Review(Spec):
    up_to: Share
    """PDs above the threshold and up to this go to a person."""
    capacity: Share = 1.0
    """The largest share of applicants that people can review."""
    on_overload: Literal["decline", "accept"] = "decline"


class Decision(Spec):
    accept_at_or_below: Share | None = None
    """On the calibrated PD."""
    cutoff_points: Points | None = None
    """Instead, for a model that gives points: this score and safer ones are accepted."""
    calibration: Annotated[Sigmoid | Curve, Field(discriminator="kind")] | None = None
    ties: Literal["accept", "decline"] = "accept"
    """What happens to a score that equals the threshold."""
    precision: Literal["float64", "float32"] = "float64"
    """Scores and thresholds are rounded to this before they are compared."""
    allowed_inputs: list[Allowed] = Field(default=[], max_length=1000)
    on_disallowed: Literal["decline", "review"] = "decline"
    routes: list[Route] = Field(default=[], max_length=100)
    review: Review | None = None

    @model_validator(mode="after")
    def _one_threshold(self) -> Self:
        if (self.accept_at_or_below is None) == (self.cutoff_points is None):
            raise ValueError("Give one of accept_at_or_below and cutoff_points")
        if self.cutoff_points is not None and self.calibration is not None:
            raise ValueError("With a calibration, give the threshold as accept_at_or_below")
        return self


class Artifact(Spec):
    """An uploaded model or sample, which a policy names by its digest."""

    digest: Digest
    size: int
