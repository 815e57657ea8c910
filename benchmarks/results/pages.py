"""docs/results.md and the README's block of results, made from the summaries alone."""

from pathlib import Path

from benchmarks.results import frontier_figures, published, study_figures
from benchmarks.results.summaries import load

HERE = Path(__file__).parent
ROOT = HERE.parents[1]
OPENS, CLOSES = "<!-- results -->\n", "<!-- /results -->"


def pages() -> dict[Path, str]:
    """What each file should hold."""
    figures = {
        "published": published,
        "versions": load("levers")["versions"],
        **frontier_figures.calibration(),
        **frontier_figures.frontiers(),
        **frontier_figures.confounder(),
        **study_figures.counterfactual(),
        **study_figures.feedback(),
        **study_figures.maturity(),
        **study_figures.fidelity(),
    }
    page, headlines = ((HERE / name).read_text().format(**figures) for name in ("page.md", "headlines.md"))
    before, rest = (ROOT / "README.md").read_text().split(OPENS)
    _, after = rest.split(CLOSES)
    return {ROOT / "docs/results.md": page, ROOT / "README.md": before + OPENS + headlines + CLOSES + after}
