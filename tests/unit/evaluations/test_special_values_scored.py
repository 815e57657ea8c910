"""A trained model reads a book's special values as the lender wrote them."""

import numpy as np
import pandas as pd

from cldd_core.books.special_values import parted
from cldd_core.policies.checkpoint import Decision, ScorecardCheckpoint
from cldd_core.policies.decisions import Scored
from cldd_core.policies.spec import ScoredPolicy
from tests.support.holdout import CARD


def test_a_scorecard_sees_the_code_and_not_a_blank():
    checkpoint, decision = {**CARD, "trained_on": "book_1"}, {"accept_at_or_below": 0.05}
    model = ScoredPolicy.model_construct(
        scores=None, checkpoint=ScorecardCheckpoint.parse(checkpoint), decision=Decision.parse(decision)
    )
    income = np.array([-9.0, 20, 50])
    declared = pd.DataFrame(parted("income", income, [-9.0]))
    assert (
        Scored(model, declared, None).pd == Scored(model, pd.DataFrame({"income": income}), None).pd
    ).all()
