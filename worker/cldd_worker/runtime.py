"""What a worker's numbers depend on."""

from contextlib import suppress
from functools import cache
from importlib.metadata import PackageNotFoundError, version

from cldd_core import __version__

LIBRARIES = ("numpy", "scipy", "pandas", "scikit-learn", "xgboost", "xgboost-cpu", "lightgbm", "onnxruntime")

# Units run in parallel, so each takes one thread. That also makes sums come out the same everywhere.
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


@cache
def versions() -> dict[str, str]:
    found = {"cldd-service": __version__}
    for library in LIBRARIES:
        with suppress(PackageNotFoundError):
            found[library.removesuffix("-cpu")] = version(library)
    return found
