"""Read the score on which a lender decided, and put it on a log-odds scale with high meaning risky."""

import re

import numpy as np
import pandas as pd
from scipy.special import logit, ndtri

from cldd_core.books.cells import Table
from cldd_core.books.features import read_feature
from cldd_core.books.leaks import Screen
from cldd_core.books.spec import BookSpec, Direction, ScoreReading, ScoreScale
from cldd_core.books.spelling import listed, name_key, quoted
from cldd_core.errors import BadInput
from cldd_core.stats.arrays import Flags, Floats
from cldd_core.stats.metrics import auc

MOST_BANDS = 25
CLEAR = 2.5
"""Standard errors between an AUC and a coin flip's."""
_SCALE_WORDS = {"points": "points", "pd": "a probability", "rank": "a rank", "band": "a band"}
_NAMES_A_PD = re.compile(r"^pd|pd$|prob|percent$|pct")


def read_score(
    table: Table, name: str, spec: BookSpec, funded: Flags, known: Flags, bad: Flags
) -> tuple[Floats, ScoreReading]:
    values = _values(table, name, spec.incumbent_scale)
    scored = ~np.isnan(values)
    for rows, who in ((funded, "loans"), (~funded, "declines")):
        if rows.any() and scored[rows].mean() < 0.1:
            raise _refusal(name, f"is blank for nearly all {who}", "Export the score of every applicant.")
    if not np.ptp(values[scored]):
        raise _refusal(name, "never varies", "Name the score on which the lender decided.")
    if reason := Screen(known, known, bad).outcome_leak("", values):
        raise _refusal(
            name, f"gives the outcome away: {reason}", "Export the score as it was at the decision."
        )
    scale = spec.incumbent_scale or _recognised(name, values[scored])
    values = _on_log_odds(table, name, values, scale)
    higher_is = _direction(name, values, spec.incumbent_higher_is, funded, known, bad)
    table.notes.append(
        f"Score {quoted(name)} was read as {_SCALE_WORDS[scale]}, where higher is {higher_is}."
    )
    standard = (values - np.nanmean(values)) / np.nanstd(values) * (1 if higher_is == "riskier" else -1)
    # Rounded, so that the book's ID does not depend on a library's last digit.
    return standard.round(6), ScoreReading(scale=scale, higher_is=higher_is)


def _values(table: Table, name: str, scale: ScoreScale | None) -> Floats:
    values = read_feature(table, name, keep_codes=False).values
    if isinstance(values, np.ndarray):
        return values
    if values is None or scale != "band":
        remedy = (
            "For grades such as A to G, set `incumbent_scale` to band. Otherwise name a column of numbers."
        )
        raise _refusal(name, "does not hold numbers", remedy)
    bands = sorted(values.categories, key=_in_natural_order)
    table.notes.append(f"The bands of {quoted(name)} were put in the order {listed(bands, MOST_BANDS)}.")
    codes = values.reorder_categories(bands).codes
    return np.where(codes < 0, np.nan, codes)


def _in_natural_order(band: str) -> list[str]:
    """B2 comes before B10, and A+ before A before A-."""
    graded = re.sub(r"-$", "2", re.sub(r"(?<=[a-z])$", "1", band.casefold())).replace("+", "0")
    return [part.zfill(12) if part.isdigit() else part for part in re.split(r"(\d+)", graded)]


def _recognised(name: str, values: Floats) -> ScoreScale:
    low, high, distinct = values.min(), values.max(), len(np.unique(values))
    quartiles = (np.quantile(values, [0.1, 0.25, 0.5, 0.75, 0.9]) - low) / (high - low)
    even = np.abs(quartiles - [0.1, 0.25, 0.5, 0.75, 0.9]).max() < 0.04
    percentiles = any(abs(high - top) <= 0.02 * top >= abs(low) for top in (1, 100, 1000, len(values)))
    if low >= 0 and high <= 1 and distinct > 2 and not (even and percentiles):
        return "pd"
    if distinct <= MOST_BANDS or (even and percentiles):
        looks = (
            f"has only {distinct} values, as bands do" if distinct <= MOST_BANDS else "is spread like a rank"
        )
        raise _refusal(name, looks, "Set `incumbent_scale` to band, rank, points or pd.", "incumbent_scale")
    in_percent = low >= 0 and high <= 100 and (_NAMES_A_PD.search(name_key(name)) or quartiles[2] < 0.2)
    return "pd" if in_percent else "points"


def _on_log_odds(table: Table, name: str, values: Floats, scale: ScoreScale) -> Floats:
    if scale == "pd":
        table.refuse(name, (values < 0) | (values > 100), "which is not a PD", "Correct it.")
        share = values / (100 if np.nanmax(values) > 1 else 1)
        # A PD that was rounded to 0 or 1 lies beyond the others, but not at infinity.
        edge = np.min(np.minimum(share, 1 - share), where=(share > 0) & (share < 1), initial=0.01) / 2
        return np.asarray(logit(np.clip(share, edge, 1 - edge)))
    if scale == "points":
        return _without_codes(table, name, values)
    ranks = pd.Series(values).rank()
    return np.asarray(ndtri((ranks - 0.5) / ranks.count()))


def _without_codes(table: Table, name: str, points: Floats) -> Floats:
    """Bureaus write 0 or 9999 for an applicant whom they cannot score."""
    distinct = np.unique(points[~np.isnan(points)])
    low, high = np.quantile(distinct, [0.1, 0.9])
    gaps = np.flatnonzero(np.diff(distinct) > 0.75 * (high - low))
    first = max((distinct[gap + 1] for gap in gaps if distinct[gap] < low), default=-np.inf)
    last = min((distinct[gap] for gap in gaps if distinct[gap + 1] > high), default=np.inf)
    if codes := [f"{code:g}" for code in distinct[(distinct < first) | (distinct > last)]]:
        table.notes.append(
            f"In {quoted(name)}, {listed(codes)} lie far from the rest and were read as no score."
        )
    return np.where((points < first) | (points > last), np.nan, points)


def _direction(
    name: str, values: Floats, declared: Direction | None, funded: Flags, known: Flags, bad: Flags
) -> Direction:
    scored = ~np.isnan(values)
    shown = [_shown(values[rows], worse[rows]) for rows, worse in ((scored, ~funded), (scored & known, bad))]
    clear = {each for each in shown if each}
    if declared and shown[0] == shown[1] and clear - {declared}:
        problem = f"is {shown[0]} when higher, by both the decisions and the outcomes"
        raise _refusal(
            name, problem, "Correct `incumbent_higher_is`, or leave it out.", "incumbent_higher_is"
        )
    if declared or len(clear) == 1:
        return declared or clear.pop()
    problem = (
        f"is {shown[0]} when higher by the decisions, and {shown[1]} by the outcomes"
        if clear
        else "follows neither the decisions nor the outcomes clearly"
    )
    raise _refusal(name, problem, "Set `incumbent_higher_is` to safer or riskier.", "incumbent_higher_is")


def _shown(values: Floats, worse: Flags) -> Direction | None:
    if not len(values) or (area := auc(values, worse)) is None:
        return None
    error = np.sqrt((len(worse) + 1) / (12.0 * worse.sum() * (~worse).sum()))
    return None if abs(area - 0.5) < CLEAR * error else "riskier" if area > 0.5 else "safer"


def _refusal(name: str, problem: str, remedy: str, field: str = "incumbent_score") -> BadInput:
    return BadInput(f"Score {quoted(name)} {problem}.", field=field, remedy=remedy)
