"""What a loan earns. The timing of defaults is assumed, not fitted."""

import numpy as np
from scipy.special import betainc

from cldd_core.stats.arrays import Flags, Floats
from cldd_core.worlds.spec import LoanTerms

LATE_SHARE = 0.225
"""The share of defaults that come after the term."""
EARLIEST = 0.05
"""The first default comes this far through the term: day 3 of 60."""
SHAPE = (2.2, 2.3)


def draw_returns(terms: LoanTerms, bad: Flags, rng: np.random.Generator) -> Floats:
    """Each loan's profit as a share of its principal."""
    payments = terms.payments
    elapsed = EARLIEST + (1 - EARLIEST) * rng.beta(*SHAPE, len(bad))
    # A loan that defaults misses its last payment at the least, however short its term.
    returns = returns_after(terms, np.minimum(np.round(elapsed * payments), payments - 1))
    returns[rng.random(len(bad)) < LATE_SHARE] = mean_default_return(terms)
    returns[~bad] = returns_after(terms, np.array([float(payments)]))[0]
    return returns


def mean_default_return(terms: LoanTerms) -> float:
    """The mean over defaults inside the term. One that comes after the term returns the same."""
    payments = terms.payments
    made = np.arange(payments, dtype=float)
    before = betainc(*SHAPE, np.clip(((made[1:] - 0.5) / payments - EARLIEST) / (1 - EARLIEST), 0, 1))
    return float(np.diff(before, prepend=0, append=1) @ returns_after(terms, made))


def returns_after(terms: LoanTerms, made: Floats) -> Floats:
    """The profit, as a share of principal, on loans that stop after these numbers of payments."""
    if terms.term_months and terms.apr > 1e-9:
        rate, months = terms.apr / 12, terms.term_months
        payment = rate / (1 - (1 + rate) ** -months)
        owed = payment * (1 - (1 + rate) ** (made - months)) / rate
    else:
        payments = terms.payments
        payment = (1 + terms.apr * payments / 365) / payments
        owed = 1 - made / payments
    return terms.fee + made * payment + owed * terms.recovery_rate - 1
