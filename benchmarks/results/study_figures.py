"""The figures that come from the other studies, by their names in the page's template."""

from typing import Any

from benchmarks.results import published
from benchmarks.results.markdown import table
from benchmarks.results.summaries import load

RECIPES = {
    "counterfactual": "Default: boosted trees, isotonic, `ipw`",
    "counterfactual-logistic": "Logistic, uncalibrated, `naive`",
    "counterfactual-parents": "The same, on only the columns with an arrow into risk",
    "counterfactual-in-support": "Default, on the `in-support` queries",
}


def _strong(name: str, severity: float = 0.4) -> dict[str, Any]:
    errors = load(name)["errors"]
    return dict(next(e for e in errors if (e["severity"], e["slice"]) == (severity, "strong-propagation")))


def _errors(point: dict[str, Any]) -> list[object]:
    means = (f"{point[name]['mean']:.3f}" for name in ("no_effect", "naive", "g_computation"))
    return [*means, point["gap"]["positive"]]


def counterfactual() -> dict[str, object]:
    theirs = ["Published", "-", published.NAIVE_MAE, published.G_COMPUTATION_MAE, published.BETTER_IN]
    passed = {
        (check["check"], check["estimator"]): check["passed"]
        for check in load("counterfactual")["checks"]
        if check["severity"] == 0.4
    }
    estimators = ("truth", "naive", "g-computation")
    return {
        "mae_table": table(
            ["Recipe", '"No change"', "Naive", "g-computation", "Better in"],
            [theirs, *([label, *_errors(_strong(name))] for name, label in RECIPES.items())],
        ),
        "default": _strong("counterfactual"),
        "harsh": _strong("counterfactual", 1.0),
        "best": _strong("counterfactual-parents"),
        "oracle": load("oracle"),
        "checks_table": table(
            ["Check", *estimators],
            ([check, *(passed[check, name] for name in estimators)] for check in ("no-op", "dose-response")),
        ),
    }


def feedback() -> dict[str, object]:
    summary = load("feedback")
    found = {one["name"]: one for one in summary["hypotheses"]}
    retrained = next(a for a in summary["arms"] if (a["arm"], a["exploration_rate"]) == ("retrained", 0))
    rows = [
        [
            name,
            f"{found[name]['median']:+.4f} ({found[name]['positive' if median > 0 else 'negative']})",
            f"{median:+.4f} ({count})",
            found[name]["verdict"],
        ]
        for name, (median, count) in published.FEEDBACK.items()
    ]
    return {
        "feedback_table": table(["Contrast", "Ours", "Published", "Verdict"], rows),
        "retraining": found["retrained - frozen"],
        "alarm_by": {
            last: sum(n["replicates"] for n in retrained["first_alarm"] if n["generation"] in range(last + 1))
            for last in (1, 2)
        },
    }


def maturity() -> dict[str, object]:
    points = load("maturity")["points"]
    lags, views = (list(dict.fromkeys(point[key] for point in points)) for key in ("lag", "view"))
    at = {(point["lag"], point["view"]): point for point in points}
    rows = [
        [label, f"`{view}`", *(format(at[lag, view][figure]["mean"], shape) for lag in lags)]
        for label, figure, shape in (
            ("Default rate", "prevalence", ".1%"),
            ("Average precision", "average_precision", ".3f"),
        )
        for view in views
    ]
    return {"maturity_table": table(["Figure", "View", *(f"{lag} days" for lag in lags)], rows)}


def fidelity() -> dict[str, object]:
    rows = (
        [
            book["book"],
            f"{book['passed']} of {book['checks']}",
            *(f"{book['default_rate'][side]:.1%}" for side in ("book", "world")),
        ]
        for book in load("fidelity")["books"]
    )
    return {"fidelity_table": table(["Book", "Checks passed", "Its default rate", "The world's"], rows)}
