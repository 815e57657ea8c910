"""The committed summaries: one small JSON file for each experiment."""

import json
from pathlib import Path
from typing import Any

FOLDER = Path(__file__).with_name("kept")


def save(name: str, summary: dict[str, Any]) -> None:
    rounded = json.loads(json.dumps(summary), parse_float=lambda text: float(f"{float(text):.6g}"))
    lines = (f"{json.dumps(key)}: {_one_a_line(value)}" for key, value in rounded.items())
    (FOLDER / f"{name}.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")


def load(name: str) -> dict[str, Any]:
    summary: dict[str, Any] = json.loads((FOLDER / f"{name}.json").read_text())
    return summary


def _one_a_line(value: object) -> str:
    """So that a rerun's diff shows which records moved."""
    if not isinstance(value, list):
        return json.dumps(value)
    return "[\n" + ",\n".join(f"  {json.dumps(record)}" for record in value) + "\n]"
