import argparse
import os
import sys
import tempfile
from pathlib import Path

from cldd_worker.runtime import ONE_THREAD

RESUME_WITHIN_SECONDS = 30

parser = argparse.ArgumentParser(prog="python -m tests.soak", description="Runs with default settings.")
parser.add_argument("--jobs", type=int, default=200)
parser.add_argument("--faults", type=int, default=55)
parser.add_argument(
    "--seed", type=int, default=0, help="fixes the jobs and the order of faults, not their timing"
)
parser.add_argument("--minutes", type=float, default=20, help="give up after this long")
parser.add_argument("--keep", type=Path, help="a new folder in which to leave the logs")
options = parser.parse_args()
os.environ.update(ONE_THREAD)

from tests.soak.run import soak  # noqa: E402  (numerical libraries read the environment as they load)

with tempfile.TemporaryDirectory(prefix="cldd-soak-") as scratch:
    result = soak(
        options.keep or Path(scratch), options.jobs, options.faults, options.seed, options.minutes * 60
    )
print(result)
sys.exit(bool(result.violations) or result.slowest_recovery > RESUME_WITHIN_SECONDS)
