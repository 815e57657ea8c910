"""A made-up lender's files, for the quick start. Its legacy score holds bureau data that its columns lack."""

import numpy as np
import pandas as pd
from scipy.special import expit

from cldd_core.stats.streams import Streams

APPLICANTS = 20_000
CHALLENGER = """\
# Boosted trees that are trained on funded loans as they are.
name: plain-trees
recipe:
  learner: {kind: lightgbm, params: {n_estimators: 40, learning_rate: 0.12, reg_lambda: 20}}
  calibration: none
  lever: {kind: naive}
"""


def example_files() -> dict[str, str]:
    """Each file's text, by name. They are the same every time."""
    applications, scores = example_lender()
    return {
        "applications.csv": applications.to_csv(index=False),
        "scores.csv": scores.to_csv(index=False),
        "plain.yaml": CHALLENGER,
    }


def example_lender(count: int = APPLICANTS, seed: int = 0) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The applications, with outcomes for funded loans alone, and a challenger's PDs for all of them."""
    rng = Streams(seed).rng("example")
    strain, means, tenure, bureau, legacy_error, challenger_error = rng.standard_normal((6, count))
    delinquencies = rng.poisson(np.exp(0.5 * strain - 1.2))
    channel = rng.choice(["branch", "broker", "online"], count, p=[0.3, 0.2, 0.5])
    seen = 0.6 * strain - 0.4 * means - 0.25 * tenure + 0.35 * delinquencies + 0.3 * (channel == "broker")
    risk = seen + 1.1 * bureau - 2.8
    legacy = risk + 0.4 * legacy_error
    decided_on = legacy + 0.15 * rng.standard_normal(count)
    approved, bad = decided_on < np.quantile(decided_on, 0.6), rng.random(count) < expit(risk)
    ids = [f"A{number:06}" for number in range(1, count + 1)]
    applications = pd.DataFrame(
        {
            "application": ids,
            "decided": np.datetime64("2023-01-01")
            + np.sort(rng.integers(730, size=count)).astype("timedelta64[D]"),
            "amount": (5000 * np.exp(0.3 * means + rng.normal(0, 0.4, count))).round(-2).astype(int),
            "income": (42_000 * np.exp(0.4 * means)).round(-2).astype(int),
            "utilisation": expit(strain - 0.3).round(2),
            "years_at_address": np.where(
                rng.random(count) < 0.05, np.nan, (4 * np.exp(0.7 * tenure)).round()
            ),
            "delinquencies": delinquencies,
            "channel": channel,
            "legacy_score": (560 - 40 * legacy).round().astype(int),
            "approved": np.where(approved, "yes", "no"),
            "status": np.where(approved, np.where(bad, "defaulted", "repaid"), ""),
        }
    )
    applications["sex"] = np.where(0.25 * means + rng.standard_normal(count) > 0, "male", "female")
    challenger = expit(0.9 * risk + 0.25 * challenger_error - 0.3).round(5)
    return applications, pd.DataFrame({"application": ids, "pd": challenger})
