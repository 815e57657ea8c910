"""One candidate's figures on a frame. For validators only."""

from cldd_core.evaluations.detail import (
    Bound,
    CandidateChecks,
    CandidateDetail,
    Estimate,
    PairedCell,
    PairedComparison,
    Performance,
    Risk,
)
from cldd_core.gate import reasons
from cldd_core.gate.checks import ModelQuality
from cldd_core.render import words
from cldd_core.render.bands import Spell, panels_of
from cldd_core.render.blocks import (
    Block,
    Bullets,
    Cell,
    Chart,
    Figure,
    Figures,
    Point,
    Row,
    Section,
    Span,
    Swaps,
    TableBlock,
    Tone,
)
from cldd_core.render.frames import maturity_section

SWAP_IN_BASES = {
    "no-swap-ins": "It accepts nobody who is known to have been declined.",
    "explored": "Its swap-ins are bounded from the declines that were funded at random.",
    "stress-multiple": "Its swap-ins have no labels, and are bounded by the frame's stress multiple.",
    "unbounded": "Its swap-ins have no labels, and nothing bounds their risk.",
}
OVERALL = (reasons.SELECTIVE_RISK, reasons.COVERAGE, reasons.UNLABELLED_SWAP_INS)
DIFFERENCES: dict[str, tuple[str, Spell]] = {
    "approval_rate": ("Approval rate", words.percent),
    "accepted_default_rate": ("Defaults among the accepted", lambda rate: words.percent(rate, 2)),
    "profit": ("Profit per loan", words.amount),
    "auc": ("AUC", words.number),
    "brier": ("Brier score", lambda score: words.number(score, 4)),
}


def statement(detail: CandidateDetail) -> str:
    risk, labelled = detail.risk, detail.risk.labelled
    if not risk.accepted:
        return "It accepts nobody."
    return words.sentences(
        f"It accepts {words.percent(risk.coverage)} of the frame. Of the "
        f"{words.plural(labelled.loans, 'loan')} the lender also approved, {labelled.bad:,} count as bad.",
        SWAP_IN_BASES[risk.swap_in_basis] if risk.swap_ins else None,
        None
        if risk.upper is None
        else f"Defaults among all it accepts are at most {words.percent(risk.upper, 2)}, "
        f"against a limit of {words.limit(risk.max_risk)}.",
    )


def figures(detail: CandidateDetail) -> list[Figure]:
    risk = detail.risk
    return [
        Figure("Defaults, at most", words.percent(risk.upper, 2), f"limit {words.limit(risk.max_risk)}"),
        Figure("Accepted", words.percent(risk.coverage), words.plural(risk.accepted, "row")),
        Figure("Swap-ins", words.count(risk.swap_ins), f"{risk.unlabelled_swap_ins:,} with no label"),
        _estimate("AUC", detail.battery.auc),
    ]


def sections(detail: CandidateChecks) -> list[Section]:
    if not isinstance(detail, CandidateDetail):
        lead = "No label was read. These are the checks as they would stand if no loan defaulted."
        return [Section("Against the criteria", lead, [_checks(detail, "")])]
    return [
        Section(
            "Against the criteria", "The criteria were frozen before any model was scored.", _criteria(detail)
        ),
        Section("Swap-ins", SWAP_IN_BASES[detail.risk.swap_in_basis], _swap_ins(detail)),
        Section(
            "Against the incumbent",
            "Both on the same rows. Rates, scores and profit count labelled loans only, weighted by chance. "
            "Intervals are 95%.",
            [block for paired in detail.paired for block in (_swaps(paired), _differences(paired))],
        ),
        Section(
            "Ranking and calibration",
            f"On {words.plural(detail.battery.loans, 'mature, resolved loan')}. Intervals are 95%.",
            [
                *_performance(detail.battery),
                *_calibration(detail.quality),
                Bullets("Population change", _drift(detail)),
            ],
        ),
        maturity_section(detail.maturity),
    ]


def _result(passed: bool) -> Cell:
    return Cell("met", "pass") if passed else Cell("not met", "fail")


def _criteria(detail: CandidateDetail) -> list[Block]:
    def risk_row(name: str, risk: Risk, passed: bool) -> Row:
        tone: Tone = "plain" if passed else "fail"
        return [
            Cell(name, note=risk.undefined or ""),
            _result(passed),
            Cell(words.count(risk.support), note=f"{words.percent(risk.coverage, 0)} accepted"),
            Cell(words.percent(risk.labelled.rate, 2), note=f"{risk.labelled.bad:,} bad"),
            Cell(words.percent(risk.upper, 2), tone, f"limit {words.limit(risk.max_risk)}"),
            Span(risk.labelled.rate, risk.labelled.rate, risk.upper, risk.max_risk, tone),
        ]

    risk = detail.risk
    bounds = TableBlock(
        "Defaults among the accepted, overall and in each slice",
        "The dot is the rate among those that the lender also approved. The bar ends at the bound, swap-ins "
        "included, which may not pass the upright mark. Each row also needs enough support and coverage.",
        ["Slice", "Result", "Support", "Observed", "Upper bound", ""],
        [
            risk_row(
                "Everyone", risk, all(check.passed for check in detail.checks if check.reason in OVERALL)
            ),
            *(risk_row(f"{each.column}: {each.value}", each.risk, each.passed) for each in detail.slices),
        ],
        labels=2,
    )
    caption = (
        f"{words.percent(detail.review_share)} go to review. {detail.overloaded:,} rows met a full queue, "
        f"and {detail.disallowed:,} had an input that the policy does not allow."
    )
    return [Bullets("Integrity faults", detail.integrity_faults), bounds, _checks(detail, caption)]


def _checks(detail: CandidateChecks, caption: str) -> TableBlock:
    return TableBlock(
        "Overall checks, and any that a slice failed",
        caption,
        ["Check", "Result", "Value", "Limit"],
        [
            [
                check.name,
                Cell("met", "pass") if check.passed else Cell("not met", "fail", check.reason),
                words.amount(check.value),
                words.amount(check.limit),
            ]
            for check in detail.checks
            if check.reason != reasons.MINORITY_QUALITY or not check.passed
        ],
        labels=2,
    )


def _calibration(quality: ModelQuality | None) -> list[Block]:
    if not (quality and quality.groups):
        return []
    rows: list[Row] = [
        [
            group.name,
            words.count(group.loans),
            words.percent(group.mean_pd, 2),
            Cell(words.percent(group.rate, 2), note=words.interval(group.low, group.high, words.percent)),
            f"{group.error:,.2f}x" if group.error > 1 else "none",
        ]
        for group in quality.groups
    ]
    caption = "An error is how many times too low or too high the PD is shown to be, beyond sampling noise."
    return [
        TableBlock(
            "The calibration check", caption, ["Loans", "Count", "Mean PD", "Default rate", "Error"], rows
        )
    ]


def _swap_ins(detail: CandidateDetail) -> list[Block]:
    def stratum(name: str, bound: Bound) -> Row:
        return [
            Cell(name, note=bound.undefined or f"{bound.method}, at alpha {bound.alpha:.3g}"),
            *map(words.count, (bound.loans, bound.entities, bound.bad, bound.unresolved)),
            *(words.percent(rate, 2) for rate in (bound.rate, bound.upper)),
        ]

    risk, cost = detail.risk, detail.settlement
    if not risk.swap_ins:
        return []
    strata = {"Approved by the lender": risk.labelled, "Declined, then funded at random": risk.explored}
    columns = ["Accepted rows", "Loans", "Entities", "Bad", "Unresolved", "Rate", "Upper bound"]
    table = TableBlock("", "", columns, [stratum(name, bound) for name, bound in strata.items() if bound])
    if cost is None:
        return [table]
    assumed = (
        f"if {words.percent(cost.assumed_rate)} of them default" if cost.assumed_rate is not None else ""
    )
    settling = [
        Figure(
            "Share of the accepted", words.percent(risk.swap_in_share), words.plural(risk.swap_ins, "row")
        ),
        Figure("Break-even multiple", words.number(cost.break_even_multiple, 2), "of the labelled bound"),
        Figure(
            "Declines to fund to settle it", words.count(cost.declines_to_fund), cost.undefined or assumed
        ),
        Figure(
            "Expected loss on them", words.amount(cost.expected_loss), f"net {words.amount(cost.net_cost)}"
        ),
    ]
    return [Figures(settling), table]


def _swaps(paired: PairedComparison) -> Swaps:
    cells: dict[str, PairedCell] = {cell.cell: cell for cell in paired.cells}

    def figure(label: str, name: str) -> Figure:
        cell = cells[name]
        if not cell.labelled:
            return Figure(label, words.count(cell.rows), "no labels")
        known = f"{words.percent(cell.rate)} bad, of {cell.labelled:,} labelled"
        known += f"\n{cell.no_chance:,} had no chance of a label" if cell.no_chance else ""
        return Figure(label, words.count(cell.rows), f"{known}\nprofit {words.amount(cell.profit)}")

    return Swaps(
        f"Who changes hands, against {'the lender' if paired.incumbent == 'lender' else paired.incumbent}",
        figure("Both fund", "both-accept"),
        figure("Swap-ins", "swap-in"),
        figure("Swap-outs", "swap-out"),
        figure("Both decline", "both-decline"),
    )


def _differences(paired: PairedComparison) -> TableBlock:
    rows: list[Row] = []
    for key, (name, spell) in DIFFERENCES.items():
        if found := paired.differences.get(key):
            change = found.difference
            spread = "" if change.low == change.high else words.interval(change.low, change.high, spell)
            difference = Cell(spell(change.value), note=spread)
            rows.append(
                [
                    Cell(name, note=change.undefined or ""),
                    spell(found.challenger),
                    spell(found.incumbent),
                    difference,
                ]
            )
    title = "It is shown to rank better" if paired.superior else "It is not shown to rank better"
    caption = "The decisions are the same." if paired.same_decisions else ""
    return TableBlock(title, caption, ["Figure", "Challenger", "Incumbent", "Difference"], rows, half=True)


def _estimate(name: str, estimate: Estimate) -> Figure:
    note = estimate.undefined or words.interval(estimate.low, estimate.high)
    return Figure(name, words.number(estimate.value), note)


def _performance(performance: Performance) -> list[Block]:
    named = {
        "AUC": performance.auc,
        "Gini": performance.gini,
        "KS": performance.ks,
        "Brier score": performance.brier,
        "Average precision": performance.average_precision,
        "ECE": performance.ece,
    }
    reliability = Chart(
        "Reliability",
        "Above the diagonal, risk is understated.",
        "Predicted PD",
        "Default rate",
        panels_of(("", "", Point(each.mean_pd, each.rate)) for each in performance.reliability),
        form="reliability",
        percent=True,
    )
    grades = TableBlock(
        "Jeffreys test in each grade",
        "A small p says that the grade's PD is too low.",
        ["PD", "Loans", "Predicted", "Observed", "p"],
        [
            [
                words.interval(grade.low, grade.high, words.limit),
                words.count(grade.loans),
                words.percent(grade.mean_pd),
                words.percent(grade.rate),
                Cell(words.p_value(grade.jeffreys_p), "caution" if grade.jeffreys_p < 0.05 else "plain"),
            ]
            for grade in performance.grades
        ],
        half=True,
    )
    return [Figures([_estimate(*each) for each in named.items()]), reliability, grades]


def _drift(detail: CandidateDetail) -> list[str]:
    return [
        f"PSI {change.psi:.3f} for {change.policy_id} since {change.earlier_frame_id}. "
        "It compares applicants, never models."
        for change in detail.population_change
    ]
