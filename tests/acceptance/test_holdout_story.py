import os
import re
import subprocess
from pathlib import Path

import pytest

STORY = Path(__file__).parents[2] / "examples" / "holdout" / "story.sh"


@pytest.mark.slow
@pytest.mark.parametrize("real", [False, True])
def test_a_spent_holdout_is_retired_and_a_repaired_candidate_is_promoted(shell, request, real):
    data = [request.getfixturevalue("real_data") / "taiwan.csv"] if real else []
    shell.serve("--workers", 1)
    path = f"{shell.cldd.parent}{os.pathsep}{shell.env['PATH']}"
    done = subprocess.run(
        [STORY, *data], env=shell.env | {"PATH": path}, cwd=shell.folder, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert re.findall(r"^(?:hold|eligible):.*", done.stdout, re.MULTILINE) == [
        "hold:not-blind",
        "hold:frame-integrity",
        "hold:minority-quality",
        "eligible:registry-review",
        "hold:labels-revised",
    ]
