"""A study's tidy rows. Every figure in its report, and every hypothesis, is read from them."""

import statistics
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from cldd_core.frontier.curves import band
from cldd_core.frontier.report import Band
from cldd_core.jobs import Cell
from cldd_core.studies.report import PairedDifference

Row = dict[str, Cell]
ByReplicate = list[float | None]

DECIMALS = 12
"""Differences are rounded, so that 0.6 - 0.4 is the grid step 0.2 and equal figures tie."""


@dataclass(frozen=True)
class StudyRows:
    rows: Sequence[Row]
    replicates: int

    def where(self, cells: Mapping[str, Iterable[Cell]]) -> StudyRows:
        rows = self.rows
        for column, levels in cells.items():
            wanted = set(levels)
            rows = [row for row in rows if row[column] in wanted]
        return StudyRows(rows, self.replicates)

    def by(self, *columns: str) -> dict[tuple[Any, ...], StudyRows]:
        groups: dict[tuple[Any, ...], list[Row]] = defaultdict(list)
        for row in self.rows:
            groups[tuple(row[column] for column in columns)].append(row)
        return {key: StudyRows(rows, self.replicates) for key, rows in groups.items()}

    def means(self, figure: str) -> ByReplicate:
        """Each replicate's mean, or None if it lacks a cell: a partial mean would not be comparable."""
        cells: dict[Any, list[Any]] = defaultdict(list)
        for row in self.rows:
            cells[row["replicate"]].append(row[figure])
        fullest = max(map(len, cells.values()), default=1)
        return [
            None if len(values) < fullest or None in values else statistics.fmean(values)
            for values in (cells[replicate] for replicate in range(self.replicates))
        ]

    def band(self, figure: str) -> Band | None:
        return band([mean for mean in self.means(figure) if mean is not None])


def differences(plus: Sequence[ByReplicate], minus: Sequence[ByReplicate]) -> ByReplicate:
    def net(terms: tuple[Any, ...]) -> float | None:
        if None in terms:
            return None
        return float(round(sum(terms[: len(plus)]) - sum(terms[len(plus) :]), DECIMALS))

    return [net(terms) for terms in zip(*plus, *minus, strict=True)]


def paired(each: ByReplicate) -> PairedDifference:
    known = [difference for difference in each if difference is not None]
    return PairedDifference(
        band=band(known),
        median=round(statistics.median(known), DECIMALS) if known else None,
        positive=sum(difference > 0 for difference in known),
        negative=sum(difference < 0 for difference in known),
    )
