"""Writes the story's loans, criteria and scorecards into the current folder.

In 2022 the lender opens up to a new kind of customer, whose risk the first scorecard does not see. The loans
are made up, unless the path of the Taiwan credit-card data (I-Cheng Yeh, UCI) is given. Then the features
and outcomes are real, and only the dates and the order of arrival are made up.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

rng = np.random.default_rng(7)


def made_up(rows=16_000):
    """Among the new customers, a high utilisation is as dangerous as a low bureau score."""
    score, utilisation, new = (
        rng.normal(680, 50, rows).round(),
        rng.random(rows).round(3),
        rng.random(rows) < 0.08,
    )
    odds = np.where(score < 640, 0.4, 0.01) * np.where(new & (utilisation > 0.6), 32, 1)
    bad = rng.random(rows) < odds / (1 + odds)
    table = pd.DataFrame({"score": score, "utilisation": utilisation, "exposure": new * utilisation})
    first = "{column: score, bands: [{below: 640, points: -85}, {points: 20}]}"
    added = "{column: exposure, bands: [{below: 0.6, points: 0}, {points: -100}]}"
    return table, new, bad, [first, added], {"cutoff": 0.05, "overall": 0.05, "slice": 0.08}


def taiwan(path):
    """Most of the new customers were two months behind lately, and default more even if they caught up."""
    cards = pd.read_csv(path)
    table = cards[["PAY_0", "LIMIT_BAL", "AGE", "BILL_AMT1"]].assign(
        arrears=cards[["PAY_2", "PAY_3"]].max(axis=1)
    )
    new = (table.arrears >= 2) | (rng.random(len(cards)) < 0.03)
    first = "{column: PAY_0, bands: [{below: 1, points: -55}, {below: 2, points: -80}, {points: -125}]}"
    added = "{column: arrears, bands: [{below: 2, points: 0}, {points: -25}]}"
    bad = cards["default.payment.next.month"] == 1
    return table, new, bad, [first, added], {"cutoff": 0.15, "overall": 0.16, "slice": 0.2}


table, new, bad, characteristics, limits = taiwan(sys.argv[1]) if sys.argv[1:] else made_up()
Path("criteria.yaml").write_text(f"""features: [{", ".join(table)}]
criteria:
  max_risk: {limits["overall"]}
  min_coverage: 0.3
  slices: [{{column: customer_kind, min_accepted: 50, max_risk: {limits["slice"]}}}]
""")
for name, count in (("scorecard", 1), ("repaired-scorecard", 2)):
    Path(f"{name}.yaml").write_text(f"""  base: 600
  characteristics: [{", ".join(characteristics[:count])}]
decision: {{accept_at_or_below: {limits["cutoff"]}}}
""")

year = np.where(new, rng.integers(2022, 2024, len(table)), rng.integers(2020, 2024, len(table)))
issued = pd.Series(pd.to_datetime(year.astype(str)) + pd.to_timedelta(rng.integers(0, 90, len(table)), "D"))
loans = table.assign(
    loan=[f"L{number:05}" for number in table.index],
    customer=[f"C{number:05}" for number in table.index],
    customer_kind=np.where(new, "new", "usual"),
    issued=issued,
    status=np.where(bad, "Charged Off", "Fully Paid"),
    defaulted=(issued + pd.to_timedelta(rng.integers(20, 170, len(table)), "D")).where(bad),
)
for offset, name in enumerate(["training", "old", "successor", "fresh"]):
    loans[year == 2020 + offset].to_csv(f"{name}.csv", index=False)

# The successor as it stood when it was frozen, with most loans still running.
successor = loans[year == 2022]
ended = successor.defaulted <= "2022-04-30"
early = successor.assign(status=successor.status.where(ended), defaulted=successor.defaulted.where(ended))
early.to_csv("successor-early.csv", index=False)

# Three loans that had been booked as repaid turn out to have defaulted.
wrong = loans[(year == 2023) & ~bad].head(3)
corrected = wrong.assign(status="Charged Off", defaulted=wrong.issued + pd.Timedelta(days=90))
corrected[["loan", "status", "defaulted"]].to_csv("corrections.csv", index=False)
