"""The versions of the libraries that are installed here."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, packages_distributions, version
from importlib.util import find_spec
from pathlib import Path

from cldd_core.learners.estimator import allowed

_DISTRIBUTIONS = {"sklearn": "scikit-learn"} | {
    name: name for name in ("catboost", "lightgbm", "optbinning", "xgboost")
}


def installed(libraries: Iterable[str]) -> dict[str, str]:
    found = {}
    for library in libraries:
        if library != "xgboost":
            with suppress(PackageNotFoundError):
                found[library] = version(library)
        elif (module := find_spec(library)) and module.origin:
            # Two distributions install this module over each other. Its `__version__` is read from this file.
            found[library] = Path(module.origin).with_name("VERSION").read_text("ascii").strip()
    return found


def libraries_of(classes: Iterable[str]) -> list[str]:
    modules = {name.partition(".")[0] for name in classes}
    others = packages_distributions() if modules - _DISTRIBUTIONS.keys() else {}
    named = ([_DISTRIBUTIONS[name]] if name in _DISTRIBUTIONS else others.get(name, []) for name in modules)
    return sorted({library for each in named for library in each})


def for_estimators() -> list[str]:
    """Every library from which an estimator may come."""
    return libraries_of([*_DISTRIBUTIONS, *allowed.in_house()])


def differences(theirs: Mapping[str, str]) -> list[str]:
    ours = installed(theirs)
    return [
        f"{library} {stated} on the client and {ours.get(library, 'none')} on the service"
        for library, stated in theirs.items()
        if ours.get(library) != stated
    ]
