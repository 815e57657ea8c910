"""What the layout promises: stable names, a fenced science, and one declaration for a kind of job."""

import inspect
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path
from pkgutil import iter_modules, resolve_name

import pytest

import cldd_core
from cldd_core.client import Client, Report, recipe_from
from cldd_worker import runtime

ROOT = Path(__file__).parents[2]
RELEASED_NAMES = (
    "cldd_service:connect",
    "cldd_core.books.build:build_book",
    "cldd_core.client:Client",
    "cldd_core.client:recipe_from",
    "cldd_core.errors:CLDDError",
    "cldd_core.errors:JobFailed",
    "cldd_core.frontier.sweep:run_sweep",
    "cldd_core.render.html:report_html",
    "cldd_core.specs.book:BookSpec",
    "cldd_core.studies:run_study",
)


@pytest.mark.parametrize("name", RELEASED_NAMES)
def test_a_name_in_the_released_docs_still_imports(name):
    assert callable(resolve_name(name))


def test_all_that_a_worker_hashes_is_fenced_and_all_the_rest_is_outside():
    contracts = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["importlinter"]["contracts"]
    fence = next(each for each in contracts if each["type"] == "forbidden" and "science" in each["name"])
    every = {f"cldd_core.{module.name}" for module in iter_modules(cldd_core.__path__)}
    outside = {f"cldd_core.{name}" for name in runtime.NOT_SCIENCE}
    assert set(fence["source_modules"]) == every - outside
    assert outside <= set(fence["forbidden_modules"])


def test_only_an_edit_to_the_science_changes_a_workers_identity(tmp_path, monkeypatch):
    copy = shutil.copytree(ROOT / "cldd_core", tmp_path / "core", ignore=shutil.ignore_patterns("*.pyc"))
    monkeypatch.setattr(cldd_core, "__file__", str(copy / "__init__.py"))
    identity = runtime.identity.__wrapped__
    before = identity()
    for edited, same in (("render/words.py", True), ("registry/jobs.py", True), ("stats/bounds.py", False)):
        (copy / edited).write_text("# edited")
        assert (identity() == before) == same


def test_every_argument_of_the_client_is_documented():
    methods = [*inspect.getmembers(Client, callable), *inspect.getmembers(Report, callable)]
    for name, method in [("recipe_from", recipe_from), *methods]:
        if not name.startswith("_"):
            described = re.findall(r"^([\w, ]+): \S", inspect.getdoc(method) or "", re.M)
            arguments = set(inspect.signature(method).parameters) - {"self"}
            assert arguments == {word for names in described for word in names.split(", ")}, name


def test_the_client_loads_no_pydantic_until_an_answer_is_typed():
    check = "import sys, cldd_core.client; sys.exit('pydantic' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0
