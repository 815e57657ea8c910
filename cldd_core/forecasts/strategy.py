"""What approving a set of applicants would do: loans count with their real outcomes, and swap-ins by
forecast.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cldd_core.books.book import Book
from cldd_core.forecasts.estimate import Estimate, Z
from cldd_core.forecasts.risk import RiskModel
from cldd_core.forecasts.spec import AtRate, Cell, ForecastRequest
from cldd_core.stats.arrays import Flags, Floats, Index
from cldd_core.worlds.from_books import amounts


@dataclass(frozen=True)
class Strategy:
    book: Book
    pd: Floats
    risk: RiskModel
    modelled: Index | slice
    """Where the risk model's applicants lie in the book."""
    request: ForecastRequest
    rows_for_each: float = 1.0
    """Above 1 where `book` is a sample of the whole."""

    @cached_property
    def weight(self) -> Floats:
        return self.book.weights * self.rows_for_each

    @cached_property
    def amount(self) -> Floats:
        return amounts(self.book, np.arange(len(self.book)))

    @cached_property
    def _columns(self) -> Floats:
        """What is summed over a cell. An open loan counts at the PD that the risk model gives it."""
        book, open_loans = self.book, (self.book.funded & ~self.book.known)[self.modelled]
        bad = np.full(len(book), self.risk.likeliest.pd[open_loans].mean() if open_loans.any() else 0.0)
        bad[self.modelled] = self.risk.likeliest.pd
        bad, lent = np.where(book.known, book.bad, bad), self.weight * self.amount
        return np.array([self.weight, self.weight * self.pd, self.weight * bad, lent, lent * bad])

    def shares(self, order: Index) -> Floats:
        """For each applicant, the approval rate from which it is approved."""
        weight, share = self.weight[order], np.empty(len(order))
        share[order] = (np.cumsum(weight) - weight / 2) / weight.sum()
        return share

    def at(self, approved: Flags, rate: float, among: Flags | None = None) -> AtRate:
        funded, economics = self.book.funded, self.request.economics
        cell = 2 * ~approved + ~funded if among is None else np.where(among, 2 * ~approved + ~funded, 4)
        counts = np.bincount(cell, minlength=4) * self.rows_for_each
        size, priced, bad, lent, lost = (np.bincount(cell, each, 4) for each in self._columns)
        kept, moved, dropped, left = range(4)
        forecast = self._forecast(cell == moved) if counts[moved] else None
        swapped = forecast or Estimate(0, 0, 0, 0, 0, 0)
        by_amount = self._by_amount(cell == moved) if forecast else 1

        def ranged(real: float, error: float, exposed: float, most: float) -> tuple[float, float, float]:
            middle, (down, up) = (
                real + exposed * swapped.rate,
                (swapped.rate - swapped.low, swapped.high - swapped.rate),
            )
            return (
                middle,
                max(middle - math.hypot(Z * error, exposed * down), 0),
                min(middle + math.hypot(Z * error, exposed * up), most),
            )

        everyone, all_lent = size[kept] + size[moved], lent[kept] + lent[moved]
        defaults = ranged(bad[kept], self._error(cell == kept, 2), size[moved], everyone)
        defaulted = ranged(lost[kept], self._error(cell == kept, 4), by_amount * lent[moved], all_lent)
        limit = self.request.max_risk

        def cell_of(which: int, bad_rate: float | None) -> Cell:
            mean_pd = priced[which] / size[which] if counts[which] else None
            return Cell(n=round(counts[which]), mean_pd=mean_pd, bad_rate=bad_rate)

        real = [
            cell_of(each, bad[each] / size[each] if counts[each] else None) for each in (kept, dropped, left)
        ]
        return AtRate(
            approval_rate=rate,
            cutoff=float(self.pd.max(where=cell < dropped, initial=0)),
            approved_n=round(counts[kept] + counts[moved]),
            swap_in_n=round(counts[moved]),
            swap_out_n=round(counts[dropped]),
            swap_in_mean_pd=cell_of(moved, None).mean_pd,
            swap_in_rate=forecast and forecast.rate,
            swap_in_low=forecast and forecast.low,
            swap_in_high=forecast and forecast.high,
            bad_rate=defaults[0] / (everyone or 1),
            bad_rate_low=defaults[1] / (everyone or 1),
            bad_rate_high=defaults[2] / (everyone or 1),
            profit=economics.profit(all_lent, defaulted[0]),
            profit_low=economics.profit(all_lent, defaulted[2]),
            profit_high=economics.profit(all_lent, defaulted[1]),
            lent=all_lent,
            loss=economics.loss_given_default * defaulted[0],
            loss_low=economics.loss_given_default * defaulted[1],
            loss_high=economics.loss_given_default * defaulted[2],
            break_even_multiple=forecast and economics.break_even / (by_amount * forecast.rate),
            limit_multiple=forecast
            and limit
            and max(limit * everyone - bad[kept], 0) / (size[moved] * forecast.rate),
            both_approve=real[0],
            swap_out=real[1],
            both_decline=real[2],
        )

    def _error(self, loans: Flags, column: int) -> float:
        """Of a total over defaults, with one more of average size so that none is never certain."""
        each = self._columns[column][self._defaults][loans[self._defaults]]
        return math.sqrt(each @ each + self._typical[column] ** 2) if loans.any() else 0

    @cached_property
    def _defaults(self) -> Index:
        return np.flatnonzero(self.book.funded & (self.book.bad | ~self.book.known))

    @cached_property
    def _typical(self) -> Floats:
        return np.asarray(self._columns[:, self.book.bad].mean(axis=1))

    def _sampled(self, declines: Flags) -> Flags:
        """So few of a large book's that none was sampled are taken to be like its safest declines."""
        if (found := declines[self.modelled]).any():
            return found
        pd = np.where(self.book.funded, np.inf, self.pd)[self.modelled]
        return np.asarray(pd <= np.sort(pd)[min(20, int(np.isfinite(pd).sum()) - 1)])

    def _forecast(self, declines: Flags) -> Estimate:
        return self.risk.estimate(self._sampled(declines))

    def _by_amount(self, declines: Flags) -> float:
        """Their bad rate by amount over that by count."""
        rows = np.flatnonzero(self._sampled(declines))
        pd, weight = self.risk.likeliest.pd[rows], self.risk.weight[rows]
        return float(
            np.average(pd, weights=weight * self._sampled_amount[rows]) / np.average(pd, weights=weight)
        )

    @cached_property
    def _sampled_amount(self) -> Floats:
        return self.amount[self.modelled]
