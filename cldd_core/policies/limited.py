"""Running a user's model in a child process that holds no secret, under limits on time and memory."""

import json
import os
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from cldd_core.books.spelling import tidy
from cldd_core.errors import BadInput
from cldd_core.learners.estimator import allowed
from cldd_core.stats.arrays import Floats

MEMORY_BYTES = 2 * 2**30
BASE_SECONDS = 30
ROWS_PER_FURTHER_SECOND = 2000
_CHILDREN = threading.BoundedSemaphore(2)  # so that many requests at once cannot multiply the memory limit
_INHERITED = ("SYSTEMROOT", "LD_LIBRARY_PATH", allowed.SETTING)


class Refusal(Exception):
    """Raised in the child, with a sentence for the user."""


def run(child: str, what: str, rows: int, prepare: Callable[[Path], Mapping[str, Any]]) -> Floats:
    """Run the module `child` in a new folder. `prepare` writes its files there, and returns its job."""
    seconds = BASE_SECONDS + rows // ROWS_PER_FURTHER_SECOND
    limits = f"It ran past {seconds} s or {MEMORY_BYTES >> 20:,} MiB, or crashed."
    with _CHILDREN, tempfile.TemporaryDirectory(prefix="cldd-") as temporary:
        folder = Path(temporary)
        job = {**prepare(folder), "rows": rows, "seconds": seconds, "memory": MEMORY_BYTES}
        (folder / "job.json").write_text(json.dumps(job))
        try:
            with (folder / "errors.txt").open("wb") as errors:
                subprocess.run(
                    [sys.executable, "-P", "-m", child],
                    cwd=folder,
                    env=_environment(),
                    stdin=subprocess.DEVNULL,
                    stdout=subprocess.DEVNULL,
                    stderr=errors,
                    timeout=4 * seconds,  # the limit is on CPU time; this ends a child that only waits
                    check=True,
                )
        except (subprocess.TimeoutExpired, subprocess.CalledProcessError) as error:
            said = (folder / "errors.txt").read_text("utf-8", "replace").strip().rpartition("\n")[2]
            cause = "Its process failed." if getattr(error, "returncode", 0) > 0 else limits
            problem = f"{cause} It last said: {tidy(said)[:300]}" if said else limits
        else:
            if not (refusal := folder / "refusal.txt").exists():
                return np.asarray(np.load(folder / "scores.npy"), np.float64)
            problem = tidy(refusal.read_text("utf-8"))[:800]
    remedy = "Correct the model or the checkpoint, and add the policy again."
    raise BadInput(f"The {what} was refused. {problem}", field="checkpoint", remedy=remedy, code="bad-model")


def _environment() -> dict[str, str]:
    return {
        **{name: os.environ[name] for name in _INHERITED if name in os.environ},
        # Wherever this process finds its packages, the user's own site folder included.
        "PYTHONPATH": os.pathsep.join(str(Path(entry).resolve()) for entry in sys.path),
        "OMP_NUM_THREADS": "1",
        "OPENBLAS_NUM_THREADS": "1",
        "ARROW_DEFAULT_MEMORY_POOL": "system",  # Arrow's own would reserve half of the limit at once
    }


def serve(score: Callable[[dict[str, Any]], Any]) -> None:
    """The child's side. It leaves `scores.npy` or `refusal.txt`."""
    job = json.loads(Path("job.json").read_text())
    if sys.platform != "win32":  # which has only the parent's timeout
        import resource

        resource.setrlimit(resource.RLIMIT_CPU, (job["seconds"], job["seconds"]))  # even if the parent dies
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        if sys.platform == "linux":  # macOS does not enforce it
            resource.setrlimit(resource.RLIMIT_DATA, (job["memory"], job["memory"]))
    try:
        np.save("scores.npy", score(job))
    except Refusal as refusal:
        Path("refusal.txt").write_text(str(refusal), "utf-8")
    except Exception as error:
        Path("refusal.txt").write_text(f"It could not be run ({type(error).__name__}: {error}).", "utf-8")
