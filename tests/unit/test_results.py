"""The figures in docs/results.md and the README are those of the committed summaries."""

import shutil

import pytest

from benchmarks.results import __main__ as command
from benchmarks.results import frontier_figures, summaries
from benchmarks.results.experiments import EXPERIMENTS
from benchmarks.results.pages import pages


def test_the_pages_say_what_the_summaries_hold():
    for path, text in pages().items():
        assert path.read_text() == text, "Run `python -m benchmarks.results --pages-only`."


def test_every_experiment_has_finished_on_25_replicates():
    assert {path.stem for path in summaries.FOLDER.iterdir()} == set(EXPERIMENTS)
    requests = [summaries.load(name).get("request") for name in EXPERIMENTS]
    assert {(request["replicates"], request["seed"]) for request in requests if request} == {(25, 42)}


def test_a_changed_summary_changes_both_pages_and_is_marked(tmp_path, monkeypatch):
    before, within = pages(), frontier_figures.calibration()["ece_within"]
    monkeypatch.setattr(summaries, "FOLDER", shutil.copytree(summaries.FOLDER, tmp_path / "kept"))
    levers = summaries.load("levers")
    levers["means"][0]["declined_ece"] = 0.9
    summaries.save("levers", levers)
    assert all(text != before[path] for path, text in pages().items())
    assert frontier_figures.calibration()["ece_within"] == within - 1


def test_an_interrupted_run_leaves_the_names_that_are_left(tmp_path, monkeypatch):
    def interrupted(service):
        raise KeyboardInterrupt

    monkeypatch.setattr(summaries, "FOLDER", tmp_path)
    monkeypatch.setattr(command, "UNFINISHED", tmp_path / "unfinished.json")
    monkeypatch.setattr(command, "EXPERIMENTS", {"a": lambda service: {"x": 1}, "b": interrupted, "c": None})
    with pytest.raises(KeyboardInterrupt):
        command.run(None, command.still_to_run())
    assert (summaries.load("a"), command.still_to_run()) == ({"x": 1}, ["b", "c"])
