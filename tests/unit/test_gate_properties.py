"""The gate over random facts: it is eligible exactly when no flaw is present, whatever the mix of flaws."""

from types import SimpleNamespace

from hypothesis import given, settings
from hypothesis import strategies as st

from cldd_core.frames.manifest import METRIC_REVISION
from cldd_core.gate.decide import decide
from cldd_core.gate.evidence import Evaluation, Evidence, Holdout, Missing, Qualification
from cldd_core.gate.standard import Standard

OURS, THEIRS = ("sha256:" + digit * 64 for digit in "01")
FIRST = ["hold:not-blind", "hold:frame-integrity", "hold:metric-revision", "hold:minority-quality"]

# Each flaw, the part of a standard that makes it matter, and the reason that it must give.
FLAWS = {
    "not qualified": ("frontier", "hold:no-report"),
    "frontier short": ("frontier", "hold:frontier"),
    "outside envelope": ("frontier", "hold:outside-envelope"),
    "not evaluated": ("holdout", "hold:no-report"),
    "provisional": ("holdout", "hold:no-report"),
    "older frame": ("holdout", "hold:no-report"),
    "another policy": ("holdout", "hold:no-report"),
    "exposed": ("holdout", "hold:not-blind"),
    "immature": ("holdout", "hold:frame-integrity"),
    "overlap": ("holdout", "hold:frame-integrity"),
    "other metrics": ("holdout", "hold:metric-revision"),
    "labels revised": ("holdout", "hold:labels-revised"),
    "funded only": ("holdout", "hold:unlabelled-swap-ins"),
    "slice fails": ("holdout", "hold:minority-quality"),
    "unpaired": ("holdout", "hold:worse-than-incumbent"),
}
REQUIREMENTS = {
    "frontier": {"applicants_book": "book_1"},
    "holdout": {"series": "cards", "require_paired": True},
}
not_true = st.sampled_from([False, None, "true", 1])
flaw_sets = st.sets(st.sampled_from(sorted(FLAWS)), max_size=4)
parts = st.sets(st.sampled_from(sorted(REQUIREMENTS)), min_size=1)


def facts(flaws, asked, untrue=False):
    def pick(flaw, bad, good):
        return bad if flaw in flaws else good

    qualification = {
        "id": "report_q",
        "passed": pick("frontier short", untrue, True),
        "applicants_check": {"inside": pick("outside envelope", untrue, True)},
    }
    candidate = {
        "policy_id": "policy_1",
        "policy_digest": pick("another policy", THEIRS, OURS),
        "scores_digest": None,
        "integrity_faults": [],
        "verdict": pick("slice fails", "hold", "pass"),
        "reasons": pick("slice fails", ["hold:minority-quality"], []),
    }
    evaluation = {
        "id": "report_e",
        "frame_id": pick("older frame", "frame_0", "frame_1"),
        "provisional": "provisional" in flaws,
        "metric_revision": pick("other metrics", "holdout-1", METRIC_REVISION),
        "looks": 1,
        "label_snapshot": pick("labels revised", "then", "now"),
        "compared_with": pick("unpaired", [], ["live"]),
        "candidates": [candidate],
        "notes": [],
    }
    manifest = SimpleNamespace(
        population=pick("funded only", "funded-only", "applicants"), metric_revision=METRIC_REVISION
    )
    holdout = Holdout(
        frame=SimpleNamespace(id="frame_1", manifest=manifest),
        labels=SimpleNamespace(mature="immature" not in flaws, label_snapshot="now"),
        blind="exposed" not in flaws,
        evaluation=pick("not evaluated", Missing("None."), Evaluation.of(evaluation)),
        overlap=pick("overlap", "It shares a customer.", None),
        live_digest="live",
    )
    return Evidence(
        policy=SimpleNamespace(id="policy_1", policy_digest=OURS, checkpoint="holdout" in asked),
        standard=Standard.parse({"name": "s", **{part: REQUIREMENTS[part] for part in asked}}),
        qualification=pick("not qualified", Missing("None."), Qualification.of(qualification)),
        holdout=holdout,
    )


@settings(max_examples=300)
@given(flaw_sets, parts, not_true)
def test_eligible_means_no_flaw_and_a_hold_names_only_real_ones_in_order(flaws, asked, untrue):
    answer = decide(facts(flaws, asked, untrue))
    expected = {reason for part, reason in map(FLAWS.get, flaws) if part in asked}
    assert answer.eligible == (not expected)
    if "frontier" in asked and untrue is not False and flaws & {"frontier short", "outside envelope"}:
        expected.add("hold:no-report")  # a report whose answer is not a boolean is no evidence
    assert set(answer.reasons) <= expected
    if "hold:no-report" not in expected:  # with no report, its own flaws cannot be seen
        assert set(answer.reasons) == expected
    leading = [reason for reason in FIRST if reason in answer.reasons]
    assert answer.reasons[: len(leading)] == leading
    assert answer.decision == [*answer.reasons, "eligible:registry-review"][0]
    if answer.eligible:
        assert set(answer.evidence) == asked


@given(parts)
def test_no_facts_are_never_enough(asked):
    sound = facts(set(), asked)
    assert decide(Evidence(sound.policy, sound.standard)).reasons == ["hold:no-report"]
