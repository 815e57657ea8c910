"""The code and library versions that determine a worker's results."""

import hashlib
from functools import cache
from pathlib import Path

import cldd_core
from cldd_core.learners.estimator.versions import for_estimators, installed

LIBRARIES = ("numpy", "scipy", "pandas", "onnxruntime", "skops")

NOT_SCIENCE = ("client", "kinds", "logs", "registry", "render", "settings", "store")
"""The parts of `cldd_core` that hold its SQL, HTML and HTTP. The rest may not import them."""

# Units run in parallel, so each takes one thread. That also makes sums come out the same everywhere.
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


@cache
def versions() -> dict[str, str]:
    return {"cldd-service": cldd_core.__version__} | installed([*LIBRARIES, *for_estimators()])


@cache
def identity() -> str:
    """Hash the science's source and the library versions. Only workers that match may share a job."""
    hashed = hashlib.sha256(repr(versions()).encode())
    root = Path(cldd_core.__file__).parent
    for file in sorted(root.rglob("*.py")):
        if file.relative_to(root).with_suffix("").parts[0] not in NOT_SCIENCE:
            hashed.update(file.read_bytes())
    return hashed.hexdigest()
