"""Each experiment's request, and the small summary that is kept of its report."""

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from cldd_core.client import Client
from cldd_core.jobs import InMemory
from cldd_core.studies.queries import graded_queries
from cldd_core.studies.replicated import draw_of
from cldd_core.studies.spec import Counterfactual
from cldd_core.studies.what_if import WhatIf
from cldd_core.worlds.interventions import Subjects
from cldd_core.worlds.scm import GRAPH, SCM

Summary = dict[str, Any]

WORLDS = ("flat", "scm")
LEVERS = ("ipw", "naive", "retrain", "explore", "reclassification", "augmentation", "fuzzy", "parcelling")
SEVERITIES = (0.0, 0.2, 0.4, 0.6, 0.8)
LOGISTIC = {"learner": {"kind": "logistic"}, "calibration": "none", "lever": {"kind": "naive"}}
ON_PARENTS = LOGISTIC | {"learner": {"kind": "logistic", "features": [*SCM.weights, "has_feed"]}}
BOOKS = {
    "Taiwan": ("taiwan.csv", {"outcome": "default.payment.next.month", "id": "ID", "amount": "LIMIT_BAL"}),
    "HMEQ": ("hmeq.csv", {"outcome": "BAD", "amount": "LOAN"}),
    "Card applications": ("card-applications.csv", {"outcome": "DEFAULT", "funded": "CARDHLDR"}),
}


def _kept(report: Any, *fields: str) -> Summary:
    document = report.json()
    for hypothesis in document.get("hypotheses", []):
        del hypothesis["differences"]
    return {field: document[field] for field in ("request", "versions", *fields)}


def _hypothesis(name: str, figure: str, where: Any, plus: Any, minus: Any, **more: object) -> Summary:
    return {"name": name, "figure": figure, "where": where, "plus": plus, "minus": minus} | {
        "direction": "positive",
        **more,
    }


def levers(service: Client) -> Summary:
    compare = [{"kind": lever} for lever in LEVERS[1:]]
    report = service.sweep(compare=compare, severities=SEVERITIES, stop_at_failure=False)
    figures = ["declined_ece", "declined_rate", "empc", "emp_world", "labels_bought", "label_cost"]
    means = report.rows().groupby(["world", "lever", "severity"])[figures].mean()
    return _kept(report) | {
        "means": means.reset_index().to_dict("records"),
        "frontiers": [
            {"world": world["world"], "lever": lever["lever"]}
            | {key: lever["calibration"][key] for key in ("median", "distribution")}
            for world in report.json()["worlds"]
            for lever in world["levers"]
        ],
    }


def segment(service: Client) -> Summary:
    incumbents = [{"kind": "blend"}, {"kind": "segment", "column": "utilisation", "share": 0.2}]
    worlds = [{"kind": kind, "strength": 0, "incumbent": one} for kind in WORLDS for one in incumbents]
    report = service.sweep(worlds=worlds, severities=[0], compare=[{"kind": "naive"}])
    ece = report.rows().pivot(index=["lever", "replicate"], columns="world_label", values="declined_ece")
    rises = {kind: ece[f"{kind}-2"] - ece[f"{kind}-1"] for kind in WORLDS}
    return _kept(report) | {
        "rises": [
            {"world": kind, "lever": lever, "mean": each.mean(), "positive": int((each > 0).sum())}
            for kind, rise in rises.items()
            for lever, each in rise.groupby("lever")
        ]
    }


def counterfactual(service: Client, **spec: object) -> Summary:
    return _kept(service.study("counterfactual", **spec), "errors", "checks")


def oracle(service: Client) -> Summary:
    """The least MAE that any estimator could expect on the published queries.

    It knows the world's equations and every visible column's noise, and answers with the median effect
    over what no lender sees. That is no study's estimator, so it runs here and not in the service.
    """
    study, guesses, errors = Counterfactual(queries="published"), 200, []
    count = study.query_count
    for replicate in range(study.replicates):
        draw = draw_of(study, study.world, replicate, InMemory())
        asked, rng = WhatIf(study.world, draw, count), draw.streams.rng("oracle")
        queries = graded_queries(study.queries, count, draw.streams.rng("queries"))
        feed = asked.cohort.features["has_feed"].to_numpy() == 1
        many = asked.subjects.take(np.tile(np.arange(count), guesses))
        noise = many.noise | {
            name: np.where(np.tile(feed, guesses), many.noise[name], rng.standard_normal(count * guesses))
            for name, node in GRAPH.items()
            if node.needs_feed
        }
        possible = Subjects(study.world, noise, rng.standard_normal(count * guesses))
        effects = possible.effect(queries.column * guesses, np.tile(queries.value, guesses))
        error = np.abs(np.median(effects.reshape(guesses, count), axis=0) - asked.truth(queries))
        errors.append([error.mean(), error[feed].mean(), error[~feed].mean(), 1 - feed.mean()])
    return dict(zip(("mae", "with_feed", "without_feed", "no_feed_share"), np.mean(errors, 0), strict=True))


def feedback(service: Client) -> Summary:
    def profit(name: str, where: Any, plus: Any, minus: Any, direction: str) -> Summary:
        where = where | {"generation": list(range(1, 12))}
        return _hypothesis(name, "book_profit", where, plus, minus, direction=direction)

    plain, frozen = {"exploration_rate": 0}, {"arm": "frozen"}
    hypotheses = [
        profit("retrained - frozen", plain, {"arm": "retrained"}, frozen, "negative"),
        profit("frozen - incumbent", plain, frozen, {"arm": "incumbent"}, "positive"),
        profit("5% exploration - none", frozen, {"exploration_rate": 0.05}, plain, "negative"),
    ]
    report = service.study("feedback", recipe={"lever": {"kind": "naive"}}, hypotheses=hypotheses)
    summary = _kept(report, "arms", "contrasts", "hypotheses")
    for arm in summary["arms"]:
        del arm["curve"]
    return summary


def surface(service: Client) -> Summary:
    def gap(strength: float, severity: float) -> Summary:
        return {"strength": strength, "severity": severity}

    hypotheses = [
        _hypothesis(
            f"In {kind}, the frontier is a step higher at strength 0 than at {default}",
            "frontier",
            {"world": kind},
            {"strength": 0},
            {"strength": default},
            floor=0.2,
        )
        for kind, default in (("flat", 0.7), ("scm", 0.55))
    ] + [
        _hypothesis(name, "counterfactual_gap", {"world": "scm"}, plus, minus)
        for name, plus, minus in (
            ("The gap at severity 0.4 is larger at strength 0.55 than at 0", gap(0.55, 0.4), gap(0, 0.4)),
            (
                "So is its collapse from severity 0.4 to 1",
                [gap(0.55, 0.4), gap(0, 1)],
                [gap(0.55, 1), gap(0, 0.4)],
            ),
        )
    ]
    report = service.study("surface", queries="published", hypotheses=hypotheses)
    summary = _kept(report, "frontiers", "hypotheses")
    return summary | {"frontiers": [one for one in summary["frontiers"] if one["rule"] == "calibration"]}


def maturity(service: Client) -> Summary:
    return _kept(service.study("maturity"), "points")


def fidelity(service: Client) -> Summary | None:
    """None without the public credit data, which the project does not ship."""
    if not (folder := os.environ.get("CLDD_TEST_DATA")):
        return None
    books = []
    for name, (file, options) in BOOKS.items():
        book = service.add_book(Path(folder, file), bad=["1"], **options)
        report = service.study("fidelity", book_id=book.id).json()
        checks = report["checks"]
        books.append(
            {
                "book": name,
                "checks": len(checks),
                "passed": sum(check["passed"] for check in checks),
                "default_rate": {side: checks[0][side] for side in ("book", "world")},
            }
        )
    return {"books": books, "versions": report["versions"]}


_PUBLISHED = partial(counterfactual, queries="published")
EXPERIMENTS: dict[str, Callable[[Client], Summary | None]] = {
    "counterfactual": _PUBLISHED,
    "counterfactual-logistic": partial(_PUBLISHED, recipe=LOGISTIC, severities=[0.4]),
    "counterfactual-parents": partial(_PUBLISHED, recipe=ON_PARENTS, severities=[0.4]),
    "counterfactual-in-support": partial(counterfactual, severities=[0.4]),
    "oracle": oracle,
    "maturity": maturity,
    "fidelity": fidelity,
    "segment": segment,
    "feedback": feedback,
    "levers": levers,
    "surface": surface,
}
