"""Who is approved and how they are priced, for each protected attribute of a book."""

import math

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cldd_core.books.book import Book
from cldd_core.fairness.groups import segments
from cldd_core.fairness.spec import Approvals, Attribute, Group, Interval, Proxy
from cldd_core.stats.arrays import Flags, Floats
from cldd_core.stats.metrics import effective_size

Codes = NDArray[np.integer]

Z = 1.96
SMALLEST_GROUP = 30
MOST_ROWS, MOST_PROXIES, WEAKEST_PROXY = 20_000, 5, 0.1


def fair_lending(book: Book, pds: Floats, approved: Flags) -> list[Attribute]:
    if book.protected is None:
        return []
    some = slice(None, None, len(book) // MOST_ROWS + 1)
    inputs = {str(name): segments(values).codes for name, values in book.features.iloc[some].items()}
    if book.incumbent_score is not None:
        inputs["the incumbent's score"] = segments(pd.Series(book.incumbent_score[some])).codes
    found = []
    for name, values in book.protected.items():
        groups = segments(values)
        members = {
            str(level): np.flatnonzero(groups.codes == code) for code, level in enumerate(groups.categories)
        }
        champion, challenger = (
            _approvals([(decided[rows], book.weights[rows]) for rows in members.values()])
            for decided in (book.funded, approved)
        )
        described = []
        for (level, rows), before, after in zip(members.items(), champion, challenger, strict=True):
            weight, loans = book.weights[rows], rows[book.known[rows]]
            described.append(
                Group(
                    name=level,
                    applicants=len(rows),
                    champion=before,
                    challenger=after,
                    swapped_in=np.average(approved[rows] & ~book.funded[rows], weights=weight),
                    swapped_out=np.average(~approved[rows] & book.funded[rows], weights=weight),
                    mean_pd=np.average(pds[loans], weights=book.weights[loans]) if len(loans) else None,
                    bad_rate=_rate(book.bad[loans], book.weights[loans]) if len(loans) else None,
                )
            )
        proxies = [
            Proxy(column=column, strength=_cramers_v(codes, groups.codes[some]))
            for column, codes in inputs.items()
        ]
        strong = sorted(
            (each for each in proxies if each.strength >= WEAKEST_PROXY), key=lambda each: -each.strength
        )
        found.append(Attribute(name=str(name), groups=described, proxies=strong[:MOST_PROXIES]))
    return found


def _rate(events: Flags, weight: Floats) -> Interval:
    """With Wilson's interval."""
    rate, size = float(np.average(events, weights=weight)), effective_size(weight)
    centre, half = rate + Z**2 / (2 * size), Z * math.sqrt(rate * (1 - rate) / size + (Z / size) ** 2 / 4)
    low, high = ((centre + side * half) / (1 + Z**2 / size) for side in (-1, 1))
    return Interval(value=rate, low=max(low, 0), high=min(high, 1))


def _approvals(groups: list[tuple[Flags, Floats]]) -> list[Approvals]:
    rates = [(_rate(*group), len(group[0]) >= SMALLEST_GROUP) for group in groups]
    best = max((rate for rate, large in rates if large), key=lambda rate: rate.value, default=None)
    return [
        Approvals(rate=rate, impact_ratio=_ratio(rate, best) if large and best and best.value else None)
        for rate, large in rates
    ]


def _ratio(rate: Interval, best: Interval) -> Interval:
    """The interval is recovered from the two rates' own, so it holds at a rate of 0."""
    if rate is best:
        return Interval(value=1, low=1, high=1)
    product = rate.value * best.value

    def limit(top: float, bottom: float, side: int) -> float:
        first, second = top * (2 * rate.value - top), bottom * (2 * best.value - bottom)
        return (product + side * math.sqrt(max(product**2 - first * second, 0))) / second

    return Interval(
        value=rate.value / best.value,
        low=max(limit(rate.low, best.high, -1), 0),
        high=limit(rate.high, best.low, 1),
    )


def _cramers_v(first: Codes, second: Codes) -> float:
    counts = np.zeros((int(first.max()) + 1, int(second.max()) + 1))
    np.add.at(counts, (first, second), 1)
    counts = counts[counts.any(axis=1)][:, counts.any(axis=0)]
    rows, columns = counts.shape
    chi_square = (counts**2 / np.outer(counts.sum(axis=1), counts.sum(axis=0))).sum() - 1
    return math.sqrt(
        max(chi_square - (rows - 1) * (columns - 1) / len(first), 0) / max(min(rows, columns) - 1, 1)
    )
