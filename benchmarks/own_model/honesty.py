"""How often an honest checkpoint is called a mismatch, and how often another model is caught."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from benchmarks.own_model import teams
from benchmarks.truth import books
from benchmarks.truth.cases import LOGISTIC, TREES
from benchmarks.truth.lenders import LENDERS, lend
from cldd_core.books.build import build_book
from cldd_core.books.spec import BookSpec
from cldd_core.canonical import digest
from cldd_core.client import recipe_from
from cldd_core.evaluations import recipe_match
from cldd_core.evaluations.refits import REFITS, Refitting
from cldd_core.evaluations.spec import Claim
from cldd_core.frames.frame import Frame
from cldd_core.jobs import InMemory
from cldd_core.policies.recipe import Recipe
from cldd_core.policies.spec import ScoredPolicy
from cldd_core.stats.arrays import Floats
from cldd_core.stats.streams import Streams

SEED = 2
"""The limits were chosen on seed 0."""
BOOKS = ("taiwan", "cards", "hmeq")
MOST_ROWS = 14_000
SHARES_TRAINED_ON = (1.0, 0.8, 0.7)
BLOB = digest(b"")


def _yaml(learner: dict[str, object], **lever: object) -> Recipe:
    return Recipe.parse({"learner": learner, "calibration": "none", "lever": {"kind": "naive"} | lever})


# Each recipe, and the method and estimator with which its team really trains it.
HONEST = {
    "pipeline": (recipe_from(teams.line()), "naive", teams.line),
    "LightGBM": (recipe_from(teams.deep_trees()), "naive", teams.deep_trees),
    "forest": (recipe_from(teams.forest()), "naive", teams.forest),
    "calibrated": (recipe_from(teams.calibrated_trees()), "naive", teams.calibrated_trees),
    "logistic": (_yaml(LOGISTIC), "as_documented", teams.line),
    "trees": (_yaml(TREES), "naive", teams.trees),
    "logistic, parcelling": (
        recipe_from(teams.line(), {"kind": "parcelling", "multiple": 2}),
        "parcelling",
        teams.line,
    ),
    "trees, parcelling": (_yaml(TREES, kind="parcelling", multiple=2), "parcelling", teams.trees),
    "trees with the score": (_yaml(TREES, kind="incumbent-score"), "with_the_score", teams.trees),
}
# A recipe, and the one that really gave the checkpoint.
SWAPPED = {
    "A logistic pipeline with its own preparation, under the `logistic` learner": [("logistic", "pipeline")],
    "LightGBM under a logistic recipe": [("logistic", "LightGBM"), ("pipeline", "LightGBM")],
    "Shallow, penalised trees under a logistic recipe": [("logistic", "trees")],
    "A logistic model under a recipe of trees": [("trees", "logistic")],
    "An uncorrected model under parcelling": [
        ("logistic, parcelling", "pipeline"),
        ("trees, parcelling", "trees"),
    ],
    "An uncorrected model under `incumbent-score`": [("trees with the score", "trees")],
}


@dataclass(frozen=True)
class Trial:
    group: str
    recipe: str
    refitting: Refitting
    refits: list[recipe_match.Refit]
    pd: Floats

    def shortfall(self) -> float:
        """The recipe's mean PD over the checkpoint's, on the declines that the checkpoint would approve."""
        pd, declined = self.pd[self.refitting.frame_rows], self.refitting.declined
        moved = declined & (pd <= np.quantile(pd, 1.1 - declined.mean()))
        return float(np.array(self.refits[0].pd)[moved].mean() / pd[moved].mean())

    def is_mismatch(self) -> bool:
        frame = self.refitting.frame
        cutoff = np.quantile(self.pd, min(frame.approved.mean() + 0.1, 1))
        model = {"policy_id": "p", "policy_digest": BLOB, "scores": BLOB}
        model |= {
            "checkpoint": {"kind": "scores", "digest": BLOB},
            "decision": {"accept_at_or_below": cutoff},
        }
        inputs = InMemory(blobs={BLOB: self.pd.astype("<f8").tobytes()})
        return (
            recipe_match.match(self.refitting, ScoredPolicy.parse(model), self.refits, inputs).result
            != "match"
        )


def trials(name: str, lender: str, seed: int) -> Iterator[Trial]:
    rng = Streams(seed, (name, lender)).rng("own-model")
    table = books.load(name).sample(frac=1, random_state=rng).head(MOST_ROWS).reset_index(drop=True)
    export = lend(table, lender, rng.choice([0.5, 0.7]), "little", "points", rng).export
    options = {"outcome": "outcome", "bad": ["bad"], "funded": "funded", "id": "loan"}
    whole = build_book(export, BookSpec(**options, incumbent_score="score", incumbent_higher_is="safer"))[0]
    rows = whole.features.assign(funded=whole.funded, bad=whole.bad, score=-export["score"])
    cut = int(0.6 * len(whole))
    book, later = whole.take(np.arange(cut)), whole.take(np.arange(cut, len(whole)))
    features = later.features.assign(score=export["score"].to_numpy()[cut:])
    frame = Frame(later.ids, None, features, pd.DataFrame(), later.funded, np.zeros(len(later), bool))
    team = teams.Team(rows[:cut], rows[cut:], list(whole.features), rng)

    found = {}
    for key, (recipe, method, make) in HONEST.items():
        claim = Claim(
            policy_digest=BLOB, recipe=recipe, book_id="b", score_column="score", higher_score_is_safer=True
        )
        refitting = Refitting(claim, book, frame)
        refits = [recipe_match.refit(refitting, number) for number in range(REFITS)]
        for share in SHARES_TRAINED_ON:
            own = replace(team, training=team.training.sample(frac=share, random_state=rng))
            trial = Trial(
                f"Honest, trained on {share:.0%} of the book",
                key,
                refitting,
                refits,
                getattr(own, method)(make),
            )
            found.setdefault(key, trial)
            yield trial
    for group, pairs in SWAPPED.items():
        yield from (replace(found[said], group=group, pd=found[real].pd) for said, real in pairs)


def table() -> Iterator[str]:
    called = defaultdict(list)
    for name in BOOKS:
        for lender in LENDERS:
            for trial in trials(name, lender, SEED):
                called[trial.group].append(mismatch := trial.is_mismatch())
                if trial.group.startswith("An uncorrected") and trial.shortfall() >= 1.4:
                    called["Of those two, where the recipe prices swap-ins 1.4 times as high or more"].append(
                        mismatch
                    )
    yield "| Checkpoint | Called a mismatch |\n|---|---|"
    for group, results in called.items():
        yield f"| {group} | {sum(results)} of {len(results)} |"
