"""Writes made-up card loans into the current folder.

Defaults follow the bureau score, except among the marketplace merchants who arrive in 2022:
there a high utilisation is as dangerous as a low score.
"""

import numpy as np
import pandas as pd

rng = np.random.default_rng(7)


def cohort(name, start, marketplace_share, rows=4000):
    issued = pd.Timestamp(start) + pd.to_timedelta(rng.integers(0, 90, rows), "D")
    channel = np.where(
        rng.random(rows) < marketplace_share, "marketplace", rng.choice(["branch", "web"], rows)
    )
    score, utilisation = rng.normal(680, 50, rows).round(), rng.random(rows).round(3)
    risky = (score < 640) | ((channel == "marketplace") & (utilisation > 0.6))
    bad = rng.random(rows) < np.where(risky, 0.3, 0.01)
    table = {
        "loan": [f"{name}-{number:04}" for number in range(rows)],
        "customer": [f"{name}-c{number:04}" for number in range(rows)],
        "issued": issued,
        "score": score,
        "utilisation": utilisation,
        "channel": channel,
        "status": np.where(bad, "Charged Off", "Fully Paid"),
        "defaulted": (issued + pd.to_timedelta(rng.integers(20, 170, rows), "D")).where(bad),
    }
    pd.DataFrame(table).to_csv(f"{name}.csv", index=False)
    return pd.DataFrame(table)


cohort("training", "2020-01-01", 0)
cohort("old", "2021-01-01", 0)
successor = cohort("successor", "2022-01-01", 0.12)
fresh = cohort("fresh", "2023-01-01", 0.12)

# The successor as it stood when it was frozen, with most loans still running.
ended = successor.defaulted <= "2022-04-30"
early = successor.assign(status=successor.status.where(ended), defaulted=successor.defaulted.where(ended))
early.to_csv("successor-early.csv", index=False)

# Three loans that had been booked as repaid turn out to have defaulted.
wrong = fresh[fresh.status == "Fully Paid"].head(3)
corrected = wrong.assign(status="Charged Off", defaulted=wrong.issued + pd.Timedelta(days=90))
corrected[["loan", "status", "defaulted"]].to_csv("corrections.csv", index=False)
