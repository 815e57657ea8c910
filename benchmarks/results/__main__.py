"""Run the experiments, keep their summaries, and write the pages. A run that was cut short carries on."""

import argparse
import json
import os
import tempfile

from benchmarks.results.experiments import EXPERIMENTS
from benchmarks.results.pages import pages
from benchmarks.results.summaries import FOLDER, save
from cldd_core.client import Client
from cldd_service import connect

UNFINISHED = FOLDER / "unfinished.json"


def still_to_run() -> list[str]:
    return list(json.loads(UNFINISHED.read_text()) if UNFINISHED.exists() else EXPERIMENTS)


def run(service: Client, names: list[str]) -> None:
    for position, name in enumerate(names):
        UNFINISHED.write_text(json.dumps(names[position:]))
        print(f"{name} ({position + 1} of {len(names)})", flush=True)
        if (summary := EXPERIMENTS[name](service)) is None:
            print("  CLDD_TEST_DATA is not set, so its last summary stands.")
        else:
            save(name, summary)
    UNFINISHED.unlink()


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.results", description=__doc__)
    parser.add_argument("names", nargs="*", help=f"some of: {', '.join(EXPERIMENTS)}")
    parser.add_argument("--pages-only", action="store_true", help="run nothing")
    options = parser.parse_args()
    if unknown := set(options.names) - set(EXPERIMENTS):
        parser.error(f"no such experiment: {', '.join(sorted(unknown))}")
    if not options.pages_only:
        # Without CLDD_URL, a fresh home: one that has sealed these requests would give its old reports.
        with tempfile.TemporaryDirectory() as home:
            os.environ.update(CLDD_HOME=home, CLDD_DATABASE_URL="", CLDD_BROKER_URL="")
            with connect() as service:
                run(service, options.names or still_to_run())
    for path, text in pages().items():
        path.write_text(text)


if __name__ == "__main__":
    main()
