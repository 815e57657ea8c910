"""The README's and the manual's own code blocks, run as a reader would paste them."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from typer.main import get_command

from cldd_service.cli import app
from tests.support.service import CONSTANT, SOUND, quick_standard

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/**/*.md"))]


def blocks(page, language):
    found = re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text(), re.M | re.S)
    assert found
    return "\n".join(found)


def paste(shell, program, code, status=0):
    env = {**shell.env, "PATH": f"{shell.cldd.parent}:{shell.env['PATH']}"}
    done = subprocess.run([*program, "-c", code], cwd=shell.folder, env=env, capture_output=True, text=True)
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout


@pytest.fixture
def reader(shell, real_data):
    shutil.copy(real_data / "hmeq.csv", shell.folder)
    return shell


@pytest.mark.slow
def test_the_readme_goes_from_nothing_to_a_hold_a_pass_and_a_forecast(shell):
    commands, code = blocks("README.md", "sh"), blocks("README.md", "python")
    said = paste(shell, ["bash"], commands)
    assert re.findall(r"^(?:hold|eligible):\S+$", said, re.M) == [
        "hold:swap-in-risk",
        "eligible:registry-review",
    ]
    assert "With your current score added, this recipe would have held" in said
    assert "Approve 70% instead of 60%" in said
    assert all(
        "<svg" in (shell.folder / "lender" / page).read_text() for page in ("report.html", "forecast.html")
    )
    assert "overwritten" in paste(
        shell, ["bash"], f"{{ {commands.split('cldd standard')[0]} }} 2>&1", status=2
    )
    assert len(code.splitlines()) <= 10


@pytest.mark.slow
def test_ten_lines_of_python_do_the_same(shell):
    shell.run("example", ".")
    assert paste(shell, [sys.executable], blocks("README.md", "python")).strip() == "eligible:registry-review"
    assert "<svg" in (shell.folder / "report.html").read_text()


@pytest.mark.slow
def test_the_tutorial(shell):
    shell.serve()
    assert "eligible:registry-review" in paste(shell, ["bash", "-e"], blocks("docs/start/tutorial.md", "sh"))
    assert all(
        (shell.folder / name).stat().st_size for name in ("sweep.csv", "qualification.html", "committee.pdf")
    )


@pytest.mark.slow
def test_the_demo_tells_the_same_story_over_http(shell):
    said = paste(shell, ["bash"], f"bash {ROOT}/examples/demo.sh")
    assert re.findall(r"^(?:hold|eligible):\S+$", said, re.M) == [
        "hold:swap-in-risk",
        "eligible:registry-review",
    ]


@pytest.mark.slow
def test_the_holdout_page_goes_from_a_file_to_a_gate_answer(reader):
    said = paste(reader, ["bash", "-e"], blocks("docs/tasks/holdouts.md", "sh"))
    assert "Look: 1 of 1" in said
    assert "eligible:registry-review" in said


@pytest.mark.slow
def test_the_python_page(reader):
    assert paste(reader, [sys.executable], blocks("docs/reference/python.md", "python")).startswith(
        "5960 1189 []"
    )


def test_the_pipeline_step_passes_only_an_eligible_policy(shell):
    shell.serve("--workers", 1)
    shell.run("standard", "add", shell.spec("standard.json", quick_standard()))
    sound = shell.spec("sound.json", {"name": "p", "recipe": SOUND})
    edited = shell.spec("edited.json", {"name": "p", "recipe": CONSTANT})
    developer = shell.run("token", "create", "--role", "developer", "--team", "cards").stdout.strip()
    report = shell.json("qualify", sound, "--standard", "quick", CLDD_TOKEN=developer)["id"]
    shell.env["CLDD_TOKEN"] = paste(shell, ["bash", "-e"], blocks("docs/tasks/pipelines.md", "sh")).strip()

    step = ROOT / "examples/release-gate.sh"
    paste(shell, ["bash"], f"bash {step} {sound} quick")
    assert (shell.folder / f"{report}.html").exists()
    assert "hold:no-report" in paste(shell, ["bash"], f"bash {step} {edited} quick", status=1)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_every_link_leads_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            prose = re.sub(r"^```.*?^```", "", linked.read_text(), flags=re.M | re.S)
            headings = re.findall(r"^#+ (.*)", prose, re.M)
            assert anchor in [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings]


def test_the_reference_lists_exactly_the_commands_that_exist():
    def names(command):
        below = getattr(command, "commands", {})
        return [f"{name} {rest}".strip() for name, each in below.items() for rest in names(each)] or [""]

    table = (ROOT / "docs/reference/commands.md").read_text()
    listed = re.findall(r"`([^`]+)`", "".join(re.findall(r"^\| `[^|]*", table, re.M)))
    assert sorted(listed) == sorted(names(get_command(app)))


def test_the_readme_quotes_the_figures_of_the_pages_that_it_links():
    readme, speed, recipes = (
        (ROOT / page).read_text() for page in ("README.md", "docs/speed.md", "docs/tasks/recipes.md")
    )
    ratios = dict(re.findall(r"`cldd sweep` with `(.*?)` \|.*?\| ([\d.]+) \|", speed))
    assert f"[{float(ratios['xgboost']):.1f} times as fast]" in readme
    assert f" {float(ratios['sklearn-gbm']):.1f} times with" in readme
    medians = re.findall(r"^\| [^|]+ \| ([\d.]+), [\d.]+ \|", recipes, re.M)
    assert medians == re.findall(r"\[([\d.]+) in five worlds", readme) * 5
