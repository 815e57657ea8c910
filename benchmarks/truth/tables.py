"""The benchmark's rows as Markdown tables."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

METHODS = ("forecast", "own PD", "twice the PD", "fuzzy", "parcelling")


def _table(heading: list[str], rows: Iterable[list[str]]) -> str:
    lines = [heading, ["---"] * len(heading), *rows]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _groups(rows: pd.DataFrame, *columns: str) -> Iterable[tuple[str, pd.DataFrame]]:
    yield "**All**", rows
    yield "**With a score**", rows[rows["scale"] != "none"]
    for column in columns:
        yield from (
            (f"{column.capitalize()}: {name}", part) for name, part in rows.groupby(column, sort=False)
        )


def _eligible(rows: pd.DataFrame) -> list[str]:
    under = rows[rows["swap_in_ratio"] > 2]
    sound = rows[rows["swap_in_ratio"].between(2 / 3, 1.5) & rows["funded_ratio"].between(2 / 3, 1.5)]
    answers = (part["decision"].str.startswith("eligible") for part in (under, sound))
    alone = (part["frontier_alone"].astype(bool) for part in (under, sound))
    return [f"{each.sum()} of {len(each)}" for each in (*answers, *alone)]


def _forecasts(rows: pd.DataFrame) -> list[str]:
    covered = rows["truth"].between(rows["low"], rows["high"])
    errors = (np.abs(np.log(rows[method] / rows["truth"])).median() for method in METHODS)
    width = (rows["high"] / rows["low"]).median()
    return [f"{covered.sum()} of {len(rows)}", f"{width:.2f}", *(f"{error:.2f}" for error in errors)]


def report(rows: pd.DataFrame) -> str:
    verdicts, refused = rows[rows["part"] == "verdict"], rows["refused"].notna()
    forecasts = rows[(rows["part"] == "forecast") & ~refused]
    heading = ["Eligible", "Underpriced", "Sound", "Underpriced, frontier alone", "Sound, frontier alone"]
    kinds, parts = ("book", "lender", "noise", "scale"), []
    if len(verdicts):
        parts.append(
            _table(heading, ([name, *_eligible(part)] for name, part in _groups(verdicts, *kinds, "recipe")))
        )
        parts.append(f"Decisions: {verdicts['decision'].value_counts().to_dict()}.")
    parts += [
        _table(
            ["", "Covered", "Width", *METHODS],
            ([name, *_forecasts(part)] for name, part in _groups(forecasts, *kinds)),
        ),
        f"Refusals: {rows['refused'].value_counts().to_dict()}.",
        *(
            f"Test lending loses {forecasts[name].median():.2f} times as much as uniform funding, {name}."
            for name in ("against declines", "against swap-ins")
        ),
    ]
    return "\n\n".join(parts)
