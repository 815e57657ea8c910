"""Whether two tables hold some of the same rows, judged by their features against what chance would give.

No outcome enters here, so an answer may be shown to a team that must not learn any.
"""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.special import bdtrc, gammaln, logsumexp

from cldd_core.books.alignment import SharedColumn

FALSE_ALARM = 1e-5
"""The chance that one test takes two independent samples for the same rows."""
MOST_GROUPS = 4
FEWEST_PAIRS = 10
_PAIRS_COMPARED = 20_000

Keys = NDArray[np.uint64]
Index = NDArray[np.intp]


def share_rows(columns: Sequence[SharedColumn]) -> bool:
    """Rows are compared on several groups of columns, in case some column was recomputed."""
    if not columns:
        return False
    rows = len(columns[0].first), len(columns[0].second)
    groups = _groups(columns, bits_needed=np.log2(rows[0] * rows[1]) + 4)
    keys = np.zeros((len(groups), sum(rows)), np.uint64)
    for place in set().union(*groups):
        column = columns[place]
        hashed = _hashed(column.precision.apply(np.concatenate([column.first, column.second])), place)
        for group, key in zip(groups, keys, strict=True):
            if place in group:
                key += hashed
    return any(_too_many_twins(key, rows[0]) for key in keys)


def pairs_resemble(columns: Sequence[SharedColumn], first: Index, second: Index) -> bool | None:
    """Whether rows paired by ID are more alike than each is to its partner's neighbour. None if unclear.

    Neighbours, since two files that were sorted alike and then numbered resemble each other too.
    """
    first, second = (rows[:: len(rows) // _PAIRS_COMPARED + 1] for rows in (first, second))
    # Forwards and backwards in turn, so that a trend favours neither.
    neighbour = second[np.minimum(np.arange(len(second)) ^ 1, len(second) - 1)]
    nearer = np.zeros(len(first))
    for column in columns:
        own = column.first[first]
        nearer += np.sign(
            _gap(own, column.second[neighbour], column) - _gap(own, column.second[second], column)
        )
    # The two rows of a swap are one trial, since they are compared with the same two rows.
    nearer = np.add.reduceat(nearer, np.arange(0, len(nearer), 2))
    wins, trials = int((nearer > 0).sum()), int((nearer != 0).sum())
    if trials < FEWEST_PAIRS:
        return None
    return bool(wins == trials or bdtrc(wins - 1, trials, 0.5) < FALSE_ALARM)


def row_keys(columns: Iterable[NDArray[np.float32]]) -> Keys:
    """Equal for rows that are equal in every column."""
    return np.asarray(sum(_hashed(values, place) for place, values in enumerate(columns)), np.uint64)


def _gap(own: NDArray[np.float64], other: NDArray[np.float64], column: SharedColumn) -> NDArray[np.float64]:
    gap = np.abs(own - other) if column.ordered else own != other
    return np.where(np.isnan(own) | np.isnan(other), 1e300 * (np.isnan(own) != np.isnan(other)), gap)


def _groups(columns: Sequence[SharedColumn], bits_needed: float) -> list[set[int]]:
    """Separate groups that could each identify a row. Failing two, all the columns, and all but each one."""
    everything = set(range(len(columns)))
    groups: list[set[int]] = [set()]
    for place in range(len(columns)):
        groups[-1].add(place)
        if sum(columns[member].bits for member in groups[-1]) >= bits_needed:
            groups.append(set())
    if len(groups) > 2:
        return groups[:-1][:MOST_GROUPS]
    fewer = (everything - {place} for place in range(min(len(columns), 2 * MOST_GROUPS)))
    return [everything, *filter(None, fewer)]


def _hashed(values: NDArray[np.float32], salt: int) -> Keys:
    mixed = (values.view(np.uint32) + np.uint64((salt + 1) << 32)) * np.uint64(0x9E3779B97F4A7C15)
    mixed ^= mixed >> np.uint64(31)
    return np.asarray(mixed * np.uint64(0xBF58476D1CE4E5B9))


def _too_many_twins(keys: Keys, in_first: int) -> bool:
    """Take the values that exactly two rows have. By chance, both are as often in one table as split.

    That is the Hardy-Weinberg law, with the tables as alleles. Tables from different populations only have
    fewer splits than it says, so coarse or correlated columns raise no alarm. Copied rows give more.
    """
    ordered = np.sort(keys >> np.uint64(1) << np.uint64(1) | (np.arange(len(keys)) >= in_first))
    repeats = np.diff(ordered >> np.uint64(1)) == 0
    if not len(ordered := ordered[np.r_[repeats, False] | np.r_[False, repeats]]):
        return False
    starts = np.flatnonzero(np.r_[True, np.diff(ordered >> np.uint64(1)) > 0])
    rows, in_second = np.diff(np.r_[starts, len(ordered)]), np.add.reduceat(ordered & np.uint64(1), starts)
    if len(rows) >= 30 and 2 * in_second.sum() == len(keys) and (rows == 2 * in_second).all():
        return True  # a whole copy, however coarse
    both_first, split, both_second = np.bincount(in_second[rows == 2].astype(np.intp), minlength=3)
    moved = np.arange(-(split // 2), min(both_first, both_second) + 1)
    ways = (split + 2 * moved) * np.log(2) - gammaln(split + 2 * moved + 1)
    ways -= gammaln(both_first - moved + 1) + gammaln(both_second - moved + 1)
    return bool(np.exp(logsumexp(ways[moved >= 0]) - logsumexp(ways)) < FALSE_ALARM)
