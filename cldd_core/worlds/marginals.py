"""Marginal distributions, each as a rising map from a standard normal to a value."""

from collections.abc import Callable
from functools import cache

import numpy as np
from scipy.special import betaincinv, gammaincinv, ndtr, ndtri, pdtr

from cldd_core.stats.arrays import Floats

Marginal = Callable[[Floats], Floats]

GRID = np.linspace(-6, 6, 1201)


def normal(mean: float, spread: float, at_least: float = -np.inf) -> Marginal:
    return lambda z: np.maximum(mean + spread * z, at_least)


def lognormal(mean: float, spread: float) -> Marginal:
    return lambda z: np.exp(mean + spread * z)


def gamma(shape: float, scale: float) -> Marginal:
    return _tabulated(lambda p: scale * gammaincinv(shape, p))


def beta(a: float, b: float) -> Marginal:
    return _tabulated(lambda p: betaincinv(a, b, p))


def levels(*shares: float) -> Marginal:
    """The values 0, 1, 2... with these shares."""
    return _counts(np.cumsum(shares)[:-1])


def poisson(mean: float) -> Marginal:
    return _counts(pdtr(np.arange(16), mean))


def _counts(cumulative: Floats) -> Marginal:
    thresholds = ndtri(cumulative)
    return lambda z: np.searchsorted(thresholds, z).astype(float)


def _tabulated(quantile: Callable[[Floats], Floats]) -> Marginal:
    """These quantile functions are iterative, and would cost more than all the rest of a draw."""
    table = cache(lambda: quantile(ndtr(GRID)))
    return lambda z: np.interp(z, GRID, table())
