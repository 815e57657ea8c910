"""Charts of a recipe against severity, one panel for each world."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from cldd_core.frontier.report import CurvePoint, LeverPoint, LeverResult, WorldResult
from cldd_core.frontier.spec import Trial
from cldd_core.render import words
from cldd_core.render.bands import banded, ticks_at
from cldd_core.render.blocks import Chart, Panel, Point, Series

DIALS = {
    "propensity_auc": "Propensity AUC",
    "ess_ratio": "Effective sample size ratio",
    "low_propensity_share": "Declines with propensity under 0.05",
}


def point_at(lever: LeverResult, severity: float) -> LeverPoint | None:
    return next((point for point in lever.curve if point.severity == severity), None)


@dataclass(frozen=True)
class Curves:
    worlds: Sequence[WorldResult]
    trial: Trial
    required: float | None = None

    def calibration_error(self) -> Chart:
        limit = self.trial.limits.max_ece
        caption = f"Mean over draws with its 95% interval. A draw fails above {limit:g}."
        if any(len(world.dials) < len(self.trial.severities) for world in self.worlds):
            caption += " A line ends where the first draw stopped."
        return self.figure("declined_ece", "Calibration error on declines", caption, "ECE", ceiling=limit)

    def other_checks(self) -> list[Chart]:
        limits = self.trial.limits
        return [
            self.figure(
                "swap_in_ratio",
                "Swap-in risk against its price",
                f"True risk over mean PD. A draw fails above {limits.max_swap_in_ratio:g}.",
                "True risk / PD",
                ceiling=limits.max_swap_in_ratio,
            ),
            self.figure(
                "observed_ratio",
                "Declines' defaults against the forecast",
                f"A draw fails outside {limits.min_observed_ratio:.3g} to {limits.max_observed_ratio:.3g}.",
                "Observed / predicted",
                floor=limits.min_observed_ratio,
                ceiling=limits.max_observed_ratio,
                baseline=1,
            ),
            self.figure(
                "declined_auc",
                "Ranking of declines",
                f"A draw fails below {limits.min_auc:g}. Chance is 0.5.",
                "AUC",
                floor=limits.min_auc,
                baseline=0.5,
            ),
        ]

    def figure(
        self,
        name: str,
        title: str,
        caption: str,
        unit: str,
        *,
        floor: float | None = None,
        ceiling: float | None = None,
        baseline: float = 0,
        percent: bool = False,
    ) -> Chart:
        return Chart(
            title,
            caption,
            "Severity",
            unit,
            self._panels(lambda lever: _along(lever.curve, name), floor, ceiling),
            percent=percent,
            ticks=ticks_at(point.severity for world in self.worlds for point in world.levers[0].curve),
            mark=None if self.required is None else (self.required, "required"),
            baseline=baseline,
        )

    def distribution(self) -> Chart:
        """Of the recipe's own lever, under each rule."""
        panels = [
            Panel(
                world.label,
                [
                    Series(label, [Point(n, bar.replicates) for n, bar in enumerate(frontier.distribution)])
                    for label, frontier in (
                        ("decision rule", world.levers[0].decision),
                        ("calibration rule alone", world.levers[0].calibration),
                    )
                ],
            )
            for world in self.worlds
        ]
        return Chart(
            "Where each draw's frontier fell",
            "The last severity before a draw first failed. Only the decision rule counts.",
            "Frontier",
            "Draws",
            panels,
            form="bars",
            ticks=list(enumerate(map(words.severity, (None, *self.trial.severities)))),
        )

    def reliability(self, severity: float) -> Chart:
        def bins(lever: LeverResult) -> list[Point]:
            point = point_at(lever, severity)
            filled = point.reliability if point else []
            fewest = sum(each.n for each in filled) / 200
            return [Point(each.mean_pd, each.default_rate) for each in filled if each.n >= fewest]

        return Chart(
            f"Reliability on declines at severity {severity:g}",
            "Above the diagonal, risk is understated. Bins with under 0.5% of the declines are left out.",
            "Predicted PD",
            "Default rate",
            self._panels(bins),
            form="reliability",
            percent=True,
        )

    def dials(self) -> Chart:
        panels = [
            Panel(title, [Series(world.label, _along(world.dials, name)) for world in self.worlds])
            for name, title in DIALS.items()
        ]
        ticks = ticks_at(point.severity for world in self.worlds for point in world.dials)
        caption = "Read them together: a hard cutoff also leaves the sample size ratio near 1."
        return Chart("Dials against severity", caption, "Severity", "Reading", panels, ticks=ticks)

    def _panels(
        self,
        points: Callable[[LeverResult], list[Point]],
        floor: float | None = None,
        ceiling: float | None = None,
    ) -> list[Panel]:
        return [
            Panel(world.label, [Series(lever.label, points(lever)) for lever in world.levers], floor, ceiling)
            for world in self.worlds
        ]


def _along(curve: Sequence[CurvePoint], figure: str) -> list[Point]:
    return [banded(point.severity, point.figures[figure]) for point in curve]
