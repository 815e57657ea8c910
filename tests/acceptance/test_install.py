"""The package as users install it, away from the checkout."""

import subprocess
import sys
import tomllib
import zipfile
from contextlib import closing
from pathlib import Path

import pytest

from tests.support.processes import Shell
from tests.support.service import SOUND, TINY_SWEEP

ROOT = Path(__file__).parents[2]
PACKAGES = ("cldd_core", "service/cldd_service", "worker/cldd_worker", "migrations/cldd_migrations")
BOOKS = {
    "taiwan.csv": ("--outcome", "default.payment.next.month", "--id", "ID", "--amount", "LIMIT_BAL"),
    "hmeq.csv": ("--outcome", "BAD", "--amount", "LOAN"),
}


@pytest.fixture
def wheel(tmp_path):
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True
    )
    return next(tmp_path.glob("*.whl"))


def test_the_wheel_holds_every_file_of_the_packages(wheel):
    expected = {
        path.relative_to((ROOT / package).parent).as_posix()
        for package in PACKAGES
        for path in (ROOT / package).rglob("*")
        if path.is_file() and "__pycache__" not in path.parts
    }
    with zipfile.ZipFile(wheel) as archive:
        assert {name for name in archive.namelist() if ".dist-info/" not in name} == expected


def installed(folder, *commands):
    """A new environment, after a `pip install` of each list of requirements."""
    subprocess.run([sys.executable, "-m", "venv", folder], check=True)
    for requirements in commands:
        pip(folder, "install", "--no-compile", *requirements)
    return folder


def pip(venv, *words):
    return subprocess.run([venv / "bin/pip", *words], check=True, stdout=subprocess.PIPE, text=True).stdout


def lower_bounds():
    declared = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    return [requirement.replace(">=", "==") for requirement in declared]


def sweeps_with_each_boosted_learner(shell):
    for learner in ("xgboost", "lightgbm"):
        spec = shell.spec("boosted.json", {**TINY_SWEEP, "recipe": {"learner": {"kind": learner}}})
        assert shell.json("sweep", spec, "--html", "page.html")["versions"][learner]


@pytest.mark.slow
def test_installing_changes_nothing_that_a_modeller_has(tmp_path, wheel):
    venv = installed(tmp_path / "venv", ["mlflow", "xgboost==3.1.0", "lightgbm", "statsmodels", "polars"])
    (library,) = venv.glob("lib/*/site-packages/xgboost/lib/libxgboost.*")
    before, written = set(pip(venv, "freeze").splitlines()), library.stat().st_mtime_ns
    pip(venv, "install", "--no-compile", wheel)
    assert before <= set(pip(venv, "freeze").splitlines())
    assert library.stat().st_mtime_ns == written
    pip(venv, "check")
    with closing(Shell(tmp_path / "work", venv / "bin/cldd", PYTHONPATH="")) as shell:
        sweeps_with_each_boosted_learner(shell)


@pytest.mark.slow
@pytest.mark.parametrize("source", ["wheel at the lower bounds", "git"])
def test_a_new_installation_seals_reports_on_real_books(tmp_path, wheel, real_data, source):
    requirements = [f"git+{ROOT.as_uri()}"] if source == "git" else [wheel, *lower_bounds()]
    venv = installed(tmp_path / "venv", requirements)
    with closing(Shell(tmp_path / "work", venv / "bin/cldd", PYTHONPATH="")) as shell:
        shell.serve()
        added = [
            shell.json("book", "add", real_data / name, "--bad", 1, *words) for name, words in BOOKS.items()
        ]
        trial = {"worlds": [{"kind": "book", "book_id": book["id"]} for book in added]}
        assert shell.json("sweep", shell.spec("sweep.json", {**trial, "replicates": 3}))["kind"] == "sweep"
        standard = {"name": "books", "frontier": {**trial, "replicates": 21, "severities": [0, 0.2]}}
        shell.run("standard", "add", shell.spec("standard.json", standard))
        policy = shell.spec("policy.json", {"name": "p", "recipe": SOUND})
        assert len(shell.json("qualify", policy, "--standard", "books")["worlds"]) == 2
        assert shell.json("verify")["checked"]["reports"] == 2
        sweeps_with_each_boosted_learner(shell)
