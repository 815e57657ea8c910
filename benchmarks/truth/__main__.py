"""`make truth`: run the lenders through the client, and print how often the service was right."""

import argparse
import json
import os
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from benchmarks.truth import books, tables
from benchmarks.truth.cases import JUST_PASSES, Case, cases
from benchmarks.truth.forecasting import forecast
from benchmarks.truth.grading import Row, as_book, verdicts
from cldd_core.client import Client
from cldd_core.errors import BadInput
from cldd_core.stats.streams import Streams
from cldd_service import connect

RECIPES_A_CASE = 3


def run(cldd: Client, case: Case, with_verdicts: bool) -> Iterator[Row]:
    """Each lender tries a few of the recipes, and forecasts with one, drawn at random."""
    rng = Streams(case.seed, (repr(case),)).rng("recipes")
    names = [*case.recipes, *([JUST_PASSES] if case.scale != "none" else [])]
    chosen, challenger = rng.permutation(names)[:RECIPES_A_CASE].tolist(), str(rng.choice(list(case.recipes)))
    try:
        book_id, book = cldd.add_book(case.lent.export, **case.options).id, as_book(case)
    except BadInput as refusal:
        yield {"part": "book", "refused": refusal.code}
        return
    if with_verdicts:
        yield from ({"part": "verdict", **row} for row in verdicts(cldd, case, book_id, book, chosen))
    yield {"part": "forecast", "recipe": challenger, **forecast(cldd, case, book_id, book, challenger)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--books", nargs="+", choices=books.SOURCES, default=["cards", "taiwan"])
    parser.add_argument("--seed", type=int, default=2028)
    parser.add_argument(
        "--rows", type=Path, help="Keep every row in this file, and carry on from those in it."
    )
    parser.add_argument(
        "--forecasts", action="store_true", help="Leave out the verdicts, which take longest."
    )
    asked = parser.parse_args()
    if "CLDD_TEST_DATA" not in os.environ:
        sys.exit("Set CLDD_TEST_DATA to the folder of public books that docs/architecture.md lists.")
    with tempfile.TemporaryDirectory() as home:
        kept = asked.rows or Path(home, "rows")
        kept.touch()
        done = {json.loads(line)["case"] for line in kept.read_text().splitlines()}
        os.environ |= dict.fromkeys(("CLDD_URL", "CLDD_DATABASE_URL", "CLDD_BROKER_URL"), "") | {
            "CLDD_HOME": home
        }
        with connect() as cldd:
            for case in cases(asked.books, asked.seed):
                if repr(case) not in done:
                    print(case, file=sys.stderr)
                    about = {
                        "case": repr(case),
                        **{name: getattr(case, name) for name in ("book", "lender", "noise", "scale")},
                    }
                    rows = [json.dumps(about | row) + "\n" for row in run(cldd, case, not asked.forecasts)]
                    with kept.open("a") as file:
                        file.writelines(rows)
        every = pd.DataFrame(map(json.loads, kept.read_text().splitlines()))
    for tuned, rows in every.groupby(every["book"].map(lambda name: books.SOURCES[name].tuned_on)):
        print(
            f"\n## Books that {'set the constants' if tuned else 'are reported'}: "
            f"{', '.join(rows['book'].unique())}\n"
        )
        print(tables.report(rows))


if __name__ == "__main__":
    main()
