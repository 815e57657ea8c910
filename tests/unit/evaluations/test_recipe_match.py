"""A checkpoint beside refits of its recipe. The checkpoints here are trained straight from scikit-learn."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression

from cldd_core.books.book import Book
from cldd_core.canonical import digest
from cldd_core.evaluations import likeness, recipe_match
from cldd_core.evaluations.refits import REFITS, Refitting
from cldd_core.evaluations.spec import Claim
from cldd_core.frames.frame import Frame
from cldd_core.jobs import InMemory
from cldd_core.policies.recipe import Recipe
from cldd_core.policies.spec import ScoredPolicy

BLOB = digest(b"")
LINE = {"learner": {"kind": "logistic"}, "calibration": "none"}


class Lender:
    """Its score knows a risk that the columns lack."""

    def __init__(self, seed=0, rows=8000):
        rng = np.random.default_rng(seed)
        columns, hidden = rng.standard_normal((2 * rows, 3)), rng.standard_normal(2 * rows)
        risk = columns @ [0.7, -0.5, 0.3] + 0.9 * hidden
        score = (risk + 0.3 * rng.standard_normal(2 * rows)) / 1.3
        funded, bad = score < 0.25, rng.random(2 * rows) < expit(risk - 1.7)
        whole = Book(
            pd.DataFrame(columns, columns=list("abc")), funded, funded, bad & funded, incumbent_score=score
        )
        self.book, self.later = whole.take(np.arange(rows)), whole.take(np.arange(rows, 2 * rows))

    def frame(self, rows=slice(None), **fields):
        later = self.later.take(np.arange(len(self.later))[rows])
        ids, unexplored = pd.Series(range(len(later)), dtype="str"), np.zeros(len(later), bool)
        return replace(Frame(ids, None, later.features, pd.DataFrame(), later.funded, unexplored), **fields)

    def model(self, with_score=False, rows=True):
        book, chosen = self.book, self.book.funded & rows
        table = book.features.assign(score=book.incumbent_score) if with_score else book.features
        return LogisticRegression().fit(table[chosen], book.bad[chosen])

    def pds(self, with_score=False, rows=True):
        later = self.later
        table = later.features.assign(score=later.incumbent_score) if with_score else later.features
        return self.model(with_score, rows).predict_proba(table)[:, 1]


LENDER = Lender()


def judge(lever, frame=None, book=LENDER.book, recipe=LINE, **claimed):
    """A function from a checkpoint's PDs, or from a scorecard, to the finding."""
    claim = Claim(policy_digest=BLOB, recipe=Recipe.parse(recipe | {"lever": lever}), book_id="b", **claimed)
    refitting = Refitting(claim, book, LENDER.frame() if frame is None else frame)
    refits = [recipe_match.refit(refitting, number) for number in range(REFITS)]

    def finding(given, **decision):
        model = {
            "policy_id": "p",
            "policy_digest": BLOB,
            "decision": {"accept_at_or_below": 0.15, **decision},
        }
        if isinstance(given, dict):
            return recipe_match.match(
                refitting, ScoredPolicy.parse(model | {"checkpoint": given}), refits, InMemory(blobs={})
            )
        model |= {"checkpoint": {"kind": "scores", "digest": BLOB}, "scores": BLOB}
        return recipe_match.match(
            refitting, ScoredPolicy.parse(model), refits, InMemory(blobs={BLOB: given.tobytes()})
        )

    return finding


def test_swap_ins_are_compared_apart():
    finding, honest = judge({"kind": "naive"}), LENDER.pds()
    assert finding(honest).text.endswith("on the funded loans and the swap-ins.")
    found = finding(np.where(LENDER.later.funded, honest, honest / 1.4))
    assert found.result == "mismatch"
    assert "On the swap-ins its mean PD is 0.7" in found.text
    assert "funded" not in found.text


def test_a_later_calibration_may_move_the_level_and_nothing_else():
    finding, honest = judge({"kind": "naive"}), LENDER.pds()
    assert finding(expit(logit(honest) + 0.7)).result == "mismatch"
    assert finding(honest, calibration={"kind": "sigmoid", "slope": 1, "intercept": 0.7}).result == "match"
    assert (
        finding(honest, calibration={"kind": "sigmoid", "slope": 0.3, "intercept": -1}).result == "mismatch"
    )


@pytest.mark.parametrize("given_as", ["incumbent_pd", "points"])
def test_a_model_without_the_incumbents_score_is_not_a_recipe_with_it(given_as):
    score = LENDER.later.incumbent_score
    frames = {
        "incumbent_pd": LENDER.frame(incumbent_pd=expit(2 * score - 3)),
        "points": LENDER.frame(features=LENDER.later.features.assign(Bureau=(600 - 40 * score).round())),
    }
    finding = judge(
        {"kind": "incumbent-score"}, frames[given_as], score_column="bureau", higher_score_is_safer=True
    )
    assert finding(LENDER.pds(with_score=True)).result == "match"
    assert finding(LENDER.pds()).result == "mismatch"


@pytest.mark.slow
def test_a_frame_without_the_score_serves_only_a_lever_that_needs_none():
    found = judge({"kind": "incumbent-score"})(LENDER.pds())
    assert (found.result, "incumbent_pd" in found.text) == ("not-compared", True)
    assert judge({"kind": "incumbent-score", "needs_score": False})(LENDER.pds()).result == "mismatch"


@pytest.mark.slow
def test_the_training_books_declines_serve_where_the_frame_has_none():
    model, edges = LENDER.model(), np.linspace(-4, 4, 81)
    card = {"kind": "scorecard", "scale": {"kind": "log-odds"}, "base": model.intercept_[0]}
    card["characteristics"] = [
        {
            "column": name,
            "other": 0,
            "bands": [{"below": edge, "points": slope * (edge - 0.05)} for edge in edges],
        }
        for name, slope in zip("abc", model.coef_[0], strict=True)
    ]
    booked = LENDER.frame(LENDER.later.funded)
    plain = judge({"kind": "naive"}, booked)
    assert plain(card).text.endswith("and the swap-ins.")
    assert "On the swap-ins its mean PD" in judge({"kind": "parcelling", "multiple": 3}, booked)(card).text
    assert "its team's attestation" in plain(LENDER.pds()[LENDER.later.funded]).text


@pytest.mark.parametrize("kind", ["anchor", "explore"])
def test_a_lever_that_buys_labels_is_compared_on_funded_loans_and_says_so(kind):
    finding, honest = judge({"kind": kind}), LENDER.pds()
    found = finding(np.where(LENDER.later.funded, honest, expit(logit(honest) + 1)))
    assert (found.result, "which labels were bought" in found.text) == ("match", True)
    assert finding(honest[::-1].copy()).result == "mismatch"


def test_a_lever_has_nothing_to_correct_in_a_book_of_funded_loans():
    found = judge({"kind": "ipw"}, book=LENDER.book.take(np.flatnonzero(LENDER.book.funded)))(LENDER.pds())
    assert (found.result, "had nothing to correct" in found.text) == ("match", True)


@pytest.mark.slow
def test_columns_are_matched_as_a_checkpoints_are():
    def with_text(table, spell, **more):
        return table.drop(columns="c").assign(
            **{spell("side"): pd.Categorical(np.where(table["a"] > 0, spell("up"), None))}, **more
        )

    book = replace(
        LENDER.book, features=with_text(LENDER.book.features, str.lower, c=LENDER.book.features["c"], old=1.0)
    )
    frame = LENDER.frame(features=with_text(LENDER.later.features, str.upper, C=LENDER.later.features["c"]))
    assert judge({"kind": "naive"}, frame, book)(LENDER.pds()).result == "match"
    listing = LINE | {"learner": {"kind": "logistic", "features": ["a", "old"]}}
    assert "do not both have 'old'" in judge({"kind": "naive"}, frame, book, listing)(LENDER.pds()).text


@given(st.integers(0, 2**32), st.floats(0.001, 0.5), st.floats(0, 1))
def test_a_refit_on_the_whole_book_always_matches_itself(seed, rate, noise):
    rng = np.random.default_rng(seed)
    refits = expit(logit(rate) + rng.standard_normal(200) + noise * rng.standard_normal((REFITS, 200)))
    refits[1] = refits[0]
    assert not any(each.differs for each in likeness.compare(refits[0], refits, rng.random(200) < 0.4, 40))


@pytest.mark.slow
def test_an_honest_checkpoint_is_a_mismatch_at_most_once_in_fifty():
    results = []
    for seed in range(100):
        lender, rng = Lender(seed, rows=2500), np.random.default_rng(seed)
        finding = judge({"kind": "naive"}, lender.frame(), lender.book)
        results += [finding(lender.pds(rows=rng.random(2500) < share)).result for share in (1, 0.8, 0.7)]
    assert results.count("match") >= 0.98 * len(results)
