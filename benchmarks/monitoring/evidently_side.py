"""Run by the Python that has Evidently: its drift report on a table's second half against its first."""

import json
import sys
import time

import pandas as pd
from evidently import DataDefinition, Dataset, Report
from evidently.metrics import ValueDrift
from evidently.presets import DataDriftPreset

table = pd.read_parquet(sys.argv[1])
categories = list(table.select_dtypes(exclude="number"))
kinds = DataDefinition(numerical_columns=list(table.select_dtypes("number")), categorical_columns=categories)
started = time.process_time()
halves = [Dataset.from_pandas(half, kinds) for half in (table[len(table) // 2 :], table[: len(table) // 2])]
if sys.argv[2] == "time":
    Report([DataDriftPreset()]).run(*halves)
    print(time.process_time() - started)
else:
    found = Report([ValueDrift(column=name, method="psi") for name in categories]).run(*halves).dict()
    print(json.dumps({name: each["value"] for name, each in zip(categories, found["metrics"], strict=True)}))
