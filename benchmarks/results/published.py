"""The figures of closed-loop-default-detection 0.3.0 (Hossain Pazooki) that ours are set beside."""

import csv
from pathlib import Path

# Measured by running it through its public API: 25 disjoint seeds, on scikit-learn 1.7.2.
with (Path(__file__).parents[1] / "published-harness.csv").open(newline="") as _file:
    ECE = {
        (row["world"], row["lever"], float(row["severity"])): float(row["declined_ece_mean"])
        for row in csv.DictReader(_file)
    }
IPW_REACHES_04 = {"flat": 16, "scm": 14}
EXPLORE_FRONTIER = {"flat": 0.4, "scm": 0.4}
LABELS = {"flat": 157, "scm": 165}
SCM_LABEL_COST = 451_000
PROFIT = {
    ("flat", "empc"): (0.009, 0.016, 0.021, 0.026),
    ("scm", "empc"): (0.019, 0.029, 0.042, 0.049),
    ("scm", "emp_world"): (0.041, 0.032, 0.017, 0.004),
}

# As its author reports them.
NAIVE_MAE, G_COMPUTATION_MAE, BETTER_IN, GAP_AT_FULL_SEVERITY = 0.099, 0.086, "22 to 24", 0.002
FEEDBACK = {
    "retrained - frozen": (-0.0028, 24),
    "frozen - incumbent": (0.0119, 25),
    "5% exploration - none": (-0.0024, 25),
}
ALARM_AT_GENERATION_1 = 25
FRONTIER_BY_STRENGTH = {0.0: 0.4, 0.2: 0.4, 0.4: 0.4, 0.55: 0.4, 0.7: 0.4, 1.0: 0.2}
SEGMENT_RISE = {"flat": 0.021, "scm": 0.027}


def ece_tolerance(severity: float) -> float:
    """How far two means of 25 replicates may differ before the difference needs a cause."""
    return 0.015 if severity <= 0.4 else 0.03
