"""The package as users install it, away from the checkout."""

import subprocess
import sys
import zipfile
from contextlib import closing
from pathlib import Path

import pytest

from tests.support.processes import Shell
from tests.support.service import SOUND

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


@pytest.mark.slow
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_a_new_installation_seals_reports_on_real_books(tmp_path, wheel, real_data, source):
    venv = tmp_path / "venv"
    subprocess.run([sys.executable, "-m", "venv", venv], check=True)
    requirement = wheel if source == "wheel" else f"git+{ROOT.as_uri()}"
    subprocess.run([venv / "bin/pip", "install", "--quiet", requirement], check=True)

    with closing(Shell(tmp_path / "work", venv / "bin/cldd")) as shell:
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
