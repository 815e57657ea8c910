"""What the studies that repeat over replicates have in common."""

from collections.abc import Iterable, Sequence
from typing import Any, Self

from cldd_core.frontier.draw import Draw
from cldd_core.frontier.preflight import require_runnable
from cldd_core.jobs import Cell, Inputs
from cldd_core.levers.catalog import LEVERS
from cldd_core.levers.lender import Declines, Lender, Scorer
from cldd_core.levers.spec import LeverSpec
from cldd_core.policies.suitability import learner_notes
from cldd_core.spec import Spec
from cldd_core.stats.streams import Streams
from cldd_core.studies.hypotheses import Layout, judge
from cldd_core.studies.spec import OneWorldStudy, ReplicatedStudy
from cldd_core.studies.table import Row, StudyRows
from cldd_core.worlds.catalog import columns_of, open_world
from cldd_core.worlds.cohort import World
from cldd_core.worlds.spec import WorldSpec


class Run(Spec):
    """One replicate at one severity."""

    replicate: int
    severity: float


class Measured(Spec):
    """A unit's rows. They are lists, since stored JSON sorts keys and would lose the columns' order."""

    columns: list[str]
    cells: list[list[Cell]]

    @classmethod
    def of(cls, rows: Sequence[Row], **fields: object) -> Self:
        columns = list(rows[0])
        cells = [[row[column] for column in columns] for row in rows]
        return cls.model_validate({"columns": columns, "cells": cells, **fields})


def split_runs(
    study: OneWorldStudy, inputs: Inputs, layout: Layout, cohorts: int, fits: int = 1
) -> list[Run]:
    """Split a study into runs. Each draws `cohorts` disjoint cohorts and trains `fits` times."""
    layout.check(study.hypotheses)
    _unweighted(study.world, inputs).sizes(study.applicants, cohorts)
    require_runnable(study.recipe, columns_of(study.world, inputs.book), study.applicants, fits)
    return [
        Run(replicate=replicate, severity=severity)
        for replicate in range(study.replicates)
        for severity in study.severities
    ]


def draw_of(study: ReplicatedStudy, world: WorldSpec, replicate: int, inputs: Inputs) -> Draw:
    """The applicants that a sweep with this seed would draw."""
    streams = Streams(study.seed, (world.kind, replicate))
    return Draw(_unweighted(world, inputs), study.applicants, world.approval_rate, streams)


def _unweighted(spec: WorldSpec, inputs: Inputs) -> World:
    return open_world(spec, lambda book_id: inputs.book(book_id).unweighted)


def train(draw: Draw, lever: LeverSpec, lender: Lender) -> tuple[Scorer, Declines]:
    declines = draw.declines(lever, lender)
    return LEVERS[lever.kind](lever, lender, declines), declines


def table_of(study: ReplicatedStudy, results: Iterable[Measured]) -> StudyRows:
    rows = [dict(zip(result.columns, cells, strict=True)) for result in results for cells in result.cells]
    return StudyRows(rows, study.replicates)


def common_fields(
    study: ReplicatedStudy, table: StudyRows, inputs: Inputs, cohorts: int, notes: Sequence[str]
) -> dict[str, Any]:
    """The fields of `StudyReport` but for the summary, and the request."""
    notes = [*notes, "A study is for exploring. Its caller picks the seed, so it never counts at the gate."]
    for spec in study.world_specs:
        notes += _unweighted(spec, inputs).notes(study.applicants, cohorts)
        notes += learner_notes(study.recipe, columns_of(spec, inputs.book))
    if undefined := sum(bool(row["undefined"]) for row in table.rows):
        notes.append(f"{undefined} of {len(table.rows)} rows lack a figure. The column `undefined` says why.")
    return {
        "request": study,
        "notes": list(dict.fromkeys(notes)),
        "seeds": {"root": str(study.seed), "streams": "SeedSequence keyed by world, replicate and purpose"},
        "hypotheses": judge(study.hypotheses, table, study.alpha),
    }
