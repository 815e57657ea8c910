"""The page of an evaluation. Without the validators' detail it holds no figure from any label."""

from dataclasses import replace

from cldd_core.evaluations.detail import CandidateDetail, Detail
from cldd_core.evaluations.spec import Verdict
from cldd_core.gate.evidence import CandidateVerdict
from cldd_core.gate.reasons import REASONS
from cldd_core.render import words
from cldd_core.render.blocks import Cell, Figure, Page, Section, TableBlock
from cldd_core.render.evaluations import candidate
from cldd_core.render.setting import criteria_facts

CAVEATS = (
    "The verdict is about applicants like the frame's. Who applies may change, and so may the economy.",
    "It covers this model with this decision rule. Another threshold or calibration needs a new test.",
    "Only the slices that the frame names were tested. That is no assessment of fairness.",
)


def evaluation(document: object, detail: object = None) -> Page:
    page = _open_page(verdict := Verdict.model_validate(document))
    return page if detail is None else _with_detail(page, verdict, Detail.model_validate(detail))


def _open_page(report: Verdict) -> Page:
    passed = sum(each.verdict == "pass" for each in report.candidates)
    if len(report.candidates) > 1:
        verdict = f"{passed or 'None'} of {len(report.candidates)} models passed on the holdout"
    else:
        verdict = f"The model {'passes' if passed else 'is held'} on the holdout"
    columns = ["Policy", "Verdict", "Why"]
    if report.provisional:
        next_step = "Evaluate it once the holdout's loans have all had time to default."
    elif passed:
        next_step = (
            "Ask the gate, which checks that this holdout still counts and that nothing else is missing."
        )
    else:
        next_step = "Change the model or its cutoff, and evaluate it where a look is left."
    return Page(
        title="Evaluation",
        subject=f"series {report.series}",
        model=words.listed(each.policy_id for each in report.candidates),
        next_step=next_step,
        verdict="Provisional figures, which cannot pass" if report.provisional else verdict,
        tone="caution" if report.provisional else "pass" if passed else "fail",
        stamp=", ".join(f"{each.verdict.upper()} {each.policy_id}" for each in report.candidates),
        boundary=_statement(report, report.candidates[0].reasons),
        standing="This is evidence about a trained model on one frame, and not a release decision. Only the "
        "gate gives that, and it stops counting this report if the frame is exposed or its labels change.",
        figures=[
            Figure(
                "Look", f"{report.look} of {report.looks}" if report.look else "none", "charged to the frame"
            ),
            Figure("Tested at alpha", f"{report.alpha:.3g}", "for each candidate"),
            Figure("Labels as of", str(report.as_of or "undated"), f"metrics {report.metric_revision}"),
        ],
        sections=[
            Section(
                "The verdict",
                "This is the verdict as it was sealed. The figures behind it are in a separate detail.",
                [TableBlock("", "", columns, [_row(each) for each in report.candidates], labels=3)],
            )
        ],
        assumptions=[
            ("Frame", report.frame_id),
            ("Frame digest", report.frame_digest),
            ("Label snapshot", report.label_snapshot),
            *(("Policy digest", each.policy_digest) for each in report.candidates),
            *(("Scores file", each.scores_digest) for each in report.candidates if each.scores_digest),
            *(("Compared with", incumbent) for incumbent in report.compared_with),
        ],
        not_claimed=[*report.notes, *CAVEATS],
    )


def _with_detail(page: Page, report: Verdict, detail: Detail) -> Page:
    first, alone = detail.candidates[0], len(detail.candidates) == 1
    sections = [
        section if alone else replace(section, title=f"{section.title}: candidate {number}")
        for number, each in enumerate(detail.candidates, 1)
        for section in candidate.sections(each)
    ]
    single = first if alone and isinstance(first, CandidateDetail) else None
    notes = [*page.not_claimed, *(note for each in detail.candidates for note in each.notes)]
    return replace(
        page,
        boundary=words.sentences(
            candidate.statement(single) if single else None,
            _statement(report, first.reasons),
            candidate.misses(first) if alone else None,
        ),
        figures=[*candidate.figures(single), page.figures[0]] if single else page.figures,
        sections=sections if alone else [*page.sections, *sections],
        assumptions=[
            *((f"Candidate {n}", each.policy_id) for n, each in enumerate(detail.candidates, 1)),
            *page.assumptions,
            ("Tested at", f"alpha {report.alpha:.3g}, on labels as of {report.as_of or 'their upload'}"),
            *criteria_facts(detail.criteria),
        ],
        not_claimed=list(dict.fromkeys(notes)),
        restricted=True,
    )


def _statement(report: Verdict, reasons: list[str]) -> str:
    if len(report.candidates) > 1:
        return "The candidates were registered together, so they shared one look and split its alpha."
    if not reasons:
        return "It met every criterion that was frozen with the frame."
    return " ".join(REASONS[code].cause for code in reasons)


def _explained(reasons: list[str]) -> str:
    return " ".join(REASONS[code].explain() for code in reasons)


def _row(each: CandidateVerdict) -> list[str | Cell]:
    return [
        each.policy_id,
        Cell("passed", "pass") if each.verdict == "pass" else Cell("held", "fail", ", ".join(each.reasons)),
        Cell(
            _explained(each.reasons) or "every criterion is met", note=words.sentences(*each.integrity_faults)
        ),
    ]
