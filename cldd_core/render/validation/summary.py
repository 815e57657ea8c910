"""The first page. It uses none of the service's own nouns."""

from dataclasses import dataclass

from cldd_core.render import words
from cldd_core.render.blocks import Facts, Figure, Tone
from cldd_core.render.validation.dossier import Dossier
from cldd_core.swap_ins.report import OWN, AtLender

_RETEST = "A validator sets aside new loans, and the model is tested on those."
_REBUILD = "The model team improves the model, and submits it again."
_REJECT_INFERENCE = "The model team corrects for declined applicants, for instance by adding today's score."
HOLDS = {
    "not-blind": ("The loans kept back for testing are no longer secret.", _RETEST),
    "frame-integrity": (
        "The test loans are too young, or were not kept apart from the training data.",
        _RETEST,
    ),
    "metric-revision": ("It was tested by an earlier method.", "The model team has that test recomputed."),
    "minority-quality": ("A segment missed its limit. This is no finding of discrimination.", _REBUILD),
    "no-report": ("A test that is required has not been run.", "The model team runs the missing test."),
    "frontier": ("The method broke down in simulated lending.", _REJECT_INFERENCE),
    "selective-risk": (
        "The bad rate among those approved is not shown to be within the limit.",
        "Tighten the cutoff, or test on more loans.",
    ),
    "coverage": ("It approves too few applicants, or refers too many.", "Loosen the cutoff."),
    "unlabelled-swap-ins": (
        "Nothing bounds the risk of those whom it would newly approve.",
        "Lend to some of them at random, as a test.",
    ),
    "worse-than-incumbent": ("It is not shown to rank risk as well as today's model.", _REBUILD),
    "outside-envelope": (
        "Today's approvals are stricter than any under which the method held.",
        _REJECT_INFERENCE,
    ),
    "labels-revised": ("Some test loans' outcomes have changed since the test.", "Test the model again."),
    "swap-in-risk": (
        "It misprices the applicants whom it would newly approve, or its present loans.",
        _REJECT_INFERENCE,
    ),
    "too-little-data": (
        "There are too few loans or defaults to decide.",
        "Gather more loans, and test again.",
    ),
    "miscalibrated": (
        "Its predicted default rates are too far from the real ones.",
        "The model team recalibrates it.",
    ),
    "ranking": ("It does not tell bad loans from good ones well enough.", _REBUILD),
    "recipe-mismatch": (
        "The trained model is not what the tested method produces.",
        "The model team retrains it by that method.",
    ),
    "monitoring": (
        "In live use it is doing worse than it predicted.",
        "A validator reviews the monitoring results.",
    ),
    "impact-ratio": (
        "It approves one protected group much less often than another.",
        "Review the inputs that stand in for that group.",
    ),
    "sign-off": (
        "Validators have not approved it, or one has rejected it.",
        "Validators read this report, and approve or reject.",
    ),
}
_OTHER = ("It did not pass one of its tests.", "A validator can say which.")


@dataclass(frozen=True)
class Summary:
    name: str
    decision: str
    tone: Tone
    why: list[str]
    facts: Facts
    figures: list[Figure]
    limits: list[str]
    next_step: str


def summary(dossier: Dossier) -> Summary:
    holds = [HOLDS.get(code.removeprefix("hold:"), _OTHER) for code in dossier.gate.reasons]
    approvals, unsigned = dossier.review.approvals, dossier.gate.reasons == ["hold:sign-off"]
    rejected = any((each.decision, each.status) == ("reject", "stands") for each in dossier.review.sign_offs)
    waiting = unsigned and not rejected
    passed = "It passed every test that was agreed beforehand."
    decision = (
        "Rejected by a validator" if rejected else "Awaiting approval" if waiting else "Not ready to go live"
    )
    return Summary(
        name=dossier.policy.name,
        decision=decision
        if holds
        else f"Approved by {words.plural(approvals, 'validator')}"
        if approvals
        else "Ready for the committee's decision",
        tone="caution" if waiting else "fail" if holds else "pass",
        why=[*([passed] if unsigned or not holds else []), *(why for why, _ in holds)],
        facts=_facts(dossier),
        figures=_figures(dossier),
        limits=_limits(dossier),
        next_step=holds[0][1]
        if holds
        else "Decide whether it goes live. If it does, monitor it every month.",
    )


def _lender(dossier: Dossier) -> AtLender | None:
    found = dossier.qualification.at_lenders if dossier.qualification else []
    return next((each for each in found if each.lender == OWN), None)


def _facts(dossier: Dossier) -> Facts:
    rule, frame, lender = dossier.policy.decision, dossier.frame, _lender(dossier)
    if rule and rule.accept_at_or_below is not None:
        cutoff = f"Approve at a default probability of {words.limit(rule.accept_at_or_below)} or below"
    elif rule:
        cutoff = f"Approve at {rule.cutoff_points:g} points or safer"
    else:
        cutoff = (
            f"Not set yet; tested at an approval rate of {words.percent(lender.approval_rate, 0)}"
            if lender
            else "Not set yet"
        )
    data = [
        f"{book.rows:,} applications, with {book.funded:,} loans and {book.bad:,} defaults"
        for book in dossier.books
    ]
    facts = [
        ("Cutoff", cutoff),
        ("Development data", "; ".join(data) or "None shown: simulated applicants, or another team's"),
    ]
    if not frame:
        return [*facts, ("Performance window", "Not stated: outcomes were taken as the data gives them")]
    period = f", decided from {frame.first_decision} to {frame.last_decision}" if frame.first_decision else ""
    days = frame.manifest.outcome_window_days
    return [
        *facts,
        (
            "Test data",
            f"{frame.rows:,} applications that the model team never saw outcomes of{period}"
            if frame.status == "blind"
            else f"{frame.rows:,} applications{period}",
        ),
        (
            "Performance window",
            f"{days:,} days from the decision" if days else "Not stated: outcomes were declared final",
        ),
    ]


def _figures(dossier: Dossier) -> list[Figure]:
    focus, lender = dossier.forecast and dossier.forecast.focus, _lender(dossier)
    tested = dossier.holdout and dossier.holdout.risk
    unknown = words.UNDEFINED, "not measured"
    approval, added, overall = unknown, unknown, unknown

    def expected(
        rate: float | None, low: float | None, high: float | None, priced: float | None
    ) -> tuple[str, str]:
        return words.percent(
            rate
        ), f"{words.interval(low, high, words.percent)}; the model says {words.percent(priced)}"

    if dossier.forecast and focus:
        today = dossier.forecast.today
        approval = words.percent(focus.approval_rate, 0), f"today {words.percent(today.approval_rate, 0)}"
        overall = words.percent(focus.bad_rate), f"forecast; today {words.percent(today.bad_rate)}"
        if focus.swap_in_n:
            added = expected(focus.swap_in_rate, focus.swap_in_low, focus.swap_in_high, focus.swap_in_mean_pd)
    elif lender and (moved := lender.swap_ins):
        approval = words.percent(lender.approval_rate, 0), f"today {words.percent(lender.lender_rate, 0)}"
        added = expected(moved.rate, moved.low, moved.high, moved.mean_pd)
    if tested:
        approval = words.percent(tested.coverage, 0), "of the test data, at the cutoff"
        bound = f"at most {words.percent(tested.upper)}" if tested.upper is not None else "no upper bound"
        overall = (
            words.percent(tested.labelled.rate),
            f"on test loans; {bound}, limit {words.limit(tested.max_risk)}",
        )
    elif overall == unknown and dossier.holdout_verdict:
        overall = (
            "Passed" if dossier.holdout_verdict == "pass" else "Not passed",
            "only validators see the figure",
        )
    names = "Approval rate", "Bad rate of the newly approved", "Bad rate of all approved"
    return [Figure(name, *each) for name, each in zip(names, (approval, added, overall), strict=True)]


def _limits(dossier: Dossier) -> list[str]:
    asked, forecast = dossier.standard.frontier, bool(_lender(dossier) or dossier.forecast)
    conditions = [
        text for each in dossier.review.sign_offs if each.status == "stands" for text in each.conditions
    ]
    limits = {
        "Nobody knows how declined applicants would have repaid. Their bad rate is a forecast, and only test "
        "lending can measure it.": forecast,
        "Your own declines were not examined. Simulated lenders stood in for them.": asked
        and asked.realistic_selection
        and not forecast,
        "The method was tested only against approvals far looser than real lenders'.": asked
        and not asked.realistic_selection,
        "Only the modelling method was tested, and not a trained model.": not dossier.holdout_verdict,
        "The figures hold for applicants and an economy like those in the data.": True,
        "This is no finding of compliance with any law or regulation.": True,
    }
    return [
        *(f"Condition of approval: {text}" for text in conditions),
        *(text for text, applies in limits.items() if applies),
    ]
