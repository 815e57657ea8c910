"""The lenders' exports that the benchmark runs, and the recipes that it tries on them."""

import itertools
from dataclasses import dataclass
from functools import cached_property

from benchmarks.truth import books
from benchmarks.truth.lenders import LENDERS, NOISE, SCALES, Lent, lend
from cldd_core.stats.streams import Streams

TREES = {"kind": "lightgbm", "params": {"n_estimators": 60, "learning_rate": 0.08, "reg_lambda": 10}}
LOGISTIC = {"kind": "logistic", "params": {"C": 0.03}}
STACK = {"kind": "incumbent-score"}
RECIPES = {
    name: {"learner": learner, "calibration": "none", "lever": lever}
    for name, (learner, lever) in {
        "trees": (TREES, {"kind": "naive"}),
        "logistic": (LOGISTIC, {"kind": "naive"}),
        "trees, parcelling": (TREES, {"kind": "parcelling", "multiple": 1.3}),
        "trees with the score": (TREES, STACK),
        "logistic with the score": (LOGISTIC, STACK),
    }.items()
}
JUST_PASSES = "tuned to just pass"


@dataclass(frozen=True)
class Case:
    book: str
    lender: str
    noise: str
    scale: str
    rate: float
    seed: int

    @cached_property
    def lent(self) -> Lent:
        rng = Streams(self.seed, (self.book, self.lender, self.noise, self.scale)).rng("lender")
        return lend(books.load(self.book), self.lender, self.rate, self.noise, self.scale, rng)

    @property
    def options(self) -> dict[str, object]:
        """What the lender tells `cldd book add`."""
        options = {"outcome": "outcome", "bad": ["bad"], "funded": "funded", "id": "loan"}
        if (amount := books.SOURCES[self.book].amount) in self.lent.export:
            options["amount"] = amount
        if self.scale == "none":
            return options
        higher = "safer" if self.scale == "points" else "riskier"
        scale = {"incumbent_scale": "band"} if self.scale == "bands" else {}
        return {**options, "incumbent_score": "score", "incumbent_higher_is": higher, **scale}

    @property
    def recipes(self) -> dict[str, dict[str, object]]:
        return {
            name: each for name, each in RECIPES.items() if self.scale != "none" or each["lever"] != STACK
        }


def cases(names: list[str], seed: int) -> list[Case]:
    """Approval rates of 50% and 70% alternate, so that each lender, noise and scale meets both."""
    levels = (enumerate(each) for each in (names, LENDERS, NOISE, SCALES))
    return [
        Case(*(name for _, name in chosen), (0.5, 0.7)[(seed + sum(place for place, _ in chosen)) % 2], seed)
        for chosen in itertools.product(*levels)
    ]
