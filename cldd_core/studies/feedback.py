"""The feedback study: what happens when a model's approvals make its next training set."""

from collections import Counter
from collections.abc import Sequence

from cldd_core.jobs import Findings, Inputs, JobKind
from cldd_core.learners.training import one_thread
from cldd_core.studies.generations import FIGURES, lend
from cldd_core.studies.hypotheses import Layout
from cldd_core.studies.replicated import Measured, Run, common_fields, draw_of, split_runs, table_of
from cldd_core.studies.report import AlarmCount, ArmResult, FeedbackReport, GenerationPoint, ProfitContrast
from cldd_core.studies.spec import Arm, Feedback
from cldd_core.studies.table import ByReplicate, StudyRows, differences, paired

NOTES = (
    "Profit is per unit of the amount that all applicants asked for. It rests on a timing of defaults "
    "that is assumed, not fitted.",
    "The ECE alarm reads the declines' outcomes, which no lender has. It dates the harm, and is no monitor.",
    "The incumbent has no model, so its ECE is that of the frozen model run beside it.",
)


def _split(study: Feedback, inputs: Inputs) -> list[Run]:
    axes: dict[str, Sequence[str | float]] = {
        "severity": study.severities,
        "arm": study.arms,
        "exploration_rate": study.exploration_rates,
        "generation": range(study.generations),
    }
    # Reading an arm's dials fits a propensity model, as each of a recipe's rounds does.
    fitting = len(study.arms) if study.envelope else "retrained" in study.arms
    fits = max(study.generations * len(study.exploration_rates) * fitting, 1)
    return split_runs(study, inputs, Layout(axes, FIGURES), study.generations, fits)


def _run(study: Feedback, run: Run, inputs: Inputs) -> Measured:
    with one_thread():
        return Measured.of(lend(study, run, draw_of(study, study.world, run.replicate, inputs)))


def _assemble(study: Feedback, results: Sequence[Measured], inputs: Inputs) -> Findings[FeedbackReport]:
    table = table_of(study, results)
    groups = table.by("severity", "arm", "exploration_rate")
    arms = [_arm(study, severity, arm, rate, rows) for (severity, arm, rate), rows in groups.items()]
    profits = {key: _once_parted(study, rows).means("book_profit") for key, rows in groups.items()}
    contrasts = [
        contrast for severity in study.severities for contrast in _contrasts(study, severity, profits)
    ]
    notes = list(NOTES)
    if kept := sum(row["arm"] == "retrained" and not row["refitted"] for row in table.rows):
        notes.append(f"In {kept} rows the retrained arm's loans could not support a fit (see `refitted`).")
    report = FeedbackReport(
        summary=_summary(study, arms),
        arms=arms,
        contrasts=contrasts,
        **common_fields(study, table, inputs, study.generations, notes),
    )
    return Findings(report, table.rows)


def _once_parted(study: Feedback, rows: StudyRows) -> StudyRows:
    return rows.where({"generation": range(1, study.generations)})


def _arm(study: Feedback, severity: float, arm: Arm, rate: float, rows: StudyRows) -> ArmResult:
    figures = ("book_profit", "declined_ece", "funded_default_rate")
    return ArmResult(
        severity=severity,
        arm=arm,
        exploration_rate=rate,
        book_profit=_once_parted(study, rows).band("book_profit"),
        first_alarm=_first(study, rows, "alarm"),
        first_dial_alarm=_first(study, rows, "dial_alarm") if study.envelope else None,
        curve=[
            GenerationPoint(generation=generation, **{figure: cell.band(figure) for figure in figures})
            for (generation,), cell in rows.by("generation").items()
        ],
    )


def _first(study: Feedback, rows: StudyRows, alarm: str) -> list[AlarmCount]:
    first = Counter(
        next((row["generation"] for row in own.rows if row[alarm]), None)
        for own in _once_parted(study, rows).by("replicate").values()
    )
    return [
        AlarmCount(generation=generation, replicates=first[generation])
        for generation in (*range(1, study.generations), None)
        if first[generation]
    ]


def _contrasts(
    study: Feedback, severity: float, profits: dict[tuple[object, ...], ByReplicate]
) -> list[ProfitContrast]:
    least, *more = study.exploration_rates
    pairs = {
        f"{first} - {second}": ((first, least), (second, least))
        for first, second in (("retrained", "frozen"), ("frozen", "incumbent"), ("retrained", "incumbent"))
        if first in study.arms and second in study.arms
    }
    for arm in study.arms:
        for rate in more:
            pairs[f"{arm}: exploring {rate:g} - {least:g}"] = ((arm, rate), (arm, least))
    return [
        ProfitContrast(
            severity=severity,
            label=label,
            difference=paired(differences([profits[severity, *plus]], [profits[severity, *minus]])),
        )
        for label, (plus, minus) in pairs.items()
    ]


def _summary(study: Feedback, arms: Sequence[ArmResult]) -> str:
    severity, rate = study.severities[0], study.exploration_rates[0]
    shown = [arm for arm in arms if (arm.severity, arm.exploration_rate) == (severity, rate)]
    profits = ", ".join(f"{arm.arm} {arm.book_profit.mean:.4f}" for arm in shown if arm.book_profit)
    if not profits:
        return f"No model could be fitted at severity {severity:g}, so no generation was run."
    usual = max(shown[0].first_alarm, key=lambda count: count.replicates)
    when = "never fires" if usual.generation is None else f"first fires at generation {usual.generation}"
    exploring = f"{rate:.0%} exploration" if rate else "no exploration"
    return (
        f"At severity {severity:g} with {exploring}, mean book profit is {profits}. In the {shown[0].arm} "
        f"arm the alarm {when} in {usual.replicates} of {study.replicates} replicates."
    )


FEEDBACK = JobKind(Feedback, Run, Measured, _split, _run, _assemble)
