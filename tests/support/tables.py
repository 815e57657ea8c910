"""Small loan tables for the tests of reading."""

import numpy as np
import pandas as pd

from cldd_core.books.spec import TableOptions
from cldd_core.books.table import read_table


def loans(rows=120, seed=0):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "loan_id": [f"{row:04d}" for row in range(rows)],
            "income": rng.lognormal(10.5, 0.5, rows).round(2),
            "rate": np.where(rng.random(rows) < 0.1, np.nan, rng.uniform(0.03, 0.3, rows).round(4)),
            "balance": rng.integers(-3_000, 9_000_000, rows),
            "home": rng.choice(["Rent", "Own, outright", "Café"], rows),
            "decided": pd.Timestamp("2021-01-01") + pd.to_timedelta(rng.integers(0, 700, rows), "D"),
            "approved": (rng.random(rows) < 0.8).astype(int),
            "status": rng.choice(["Charged Off", "Paid"], rows, p=[0.3, 0.7]),
        }
    )


def saved(folder, content):
    """Content under a name that says nothing of its format, as an upload arrives."""
    path = folder / "upload"
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def column_of(folder, cells, **options):
    """A semicolon-separated file with the cells in its column `x`, from line 2."""
    lines = [f"{row};{cell};a" for row, cell in enumerate(cells)]
    return read_table(saved(folder, "\n".join(["row;x;other", *lines])), TableOptions(**options))
