"""Runs in the published harness's own environment, and times one piece of work through its public API."""

import sys
import time

import cldd


def loop(seed: int) -> None:
    # No round can fail a limit of 1, so all four severities run.
    for world in ("flat", "scm"):
        cldd.SelectiveLabelsLoop(generator=world, seed=seed, max_severity=0.6, target_declined_ece=1.0).run()


def sweep(seed: int) -> None:
    for world in ("flat", "scm"):
        cldd.SelectiveLabelsLoop(generator=world, seed=seed).run()


def counterfactual(seed: int) -> None:
    cldd.run_counterfactual_eval(selection_severity=0.4, seed=seed)


def feedback(seed: int) -> None:
    cldd.FeedbackLoop(n_generations=12, seed=seed).run()


if __name__ == "__main__":
    work, replicates = globals()[sys.argv[1]], int(sys.argv[2])
    started = time.process_time()
    for replicate in range(replicates):
        work(10_000 * (replicate + 1))
    print((time.process_time() - started) / replicates)
