"""The page on bringing your own model, run as a reader would paste it, and real workers in a runaway fit."""

import shutil
import sys

import pytest

from tests.acceptance.test_documented_commands import blocks, paste
from tests.support.service import TINY_SWEEP


def test_the_page_goes_from_a_pipeline_to_a_verdict(shell, real_data):
    shutil.copy(real_data / "hmeq.csv", shell.folder)
    shell.env["CLDD_WORKERS"] = "1"
    said = paste(shell, [sys.executable], blocks("docs/tasks/own-model.md", "python"))
    assert "pass The checkpoint agrees with 14 refits of its recipe" in said


@pytest.mark.slow
@pytest.mark.parametrize(
    ("params", "cause"),
    [
        ({"max_iter": 10**9, "n_iter_no_change": 10**9}, "s of CPU time (CLDD_FIT_SECONDS)"),
        ({"hidden_layer_sizes": [30_000, 30_000]}, "it ran out of memory"),
    ],
)
def test_a_runaway_fit_fails_its_own_job_and_no_other(shell, params, cause):
    shell.env |= {"CLDD_FIT_SECONDS": "1", "CLDD_UNIT_MEMORY_GIB": "3"}
    shell.serve("--workers", 1)
    learner = {
        "kind": "estimator",
        "estimator": {"class": "sklearn.neural_network.MLPClassifier", "params": params},
    }
    runaway = shell.spec(
        "runaway.json", TINY_SWEEP | {"recipe": {"learner": learner, "lever": {"kind": "naive"}}}
    )
    assert cause in " ".join(shell.run("sweep", runaway, status=3).stderr.split())
    assert shell.json("sweep", shell.spec("sound.json", TINY_SWEEP))["worlds"]
