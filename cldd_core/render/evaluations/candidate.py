"""One candidate's figures on a frame. For validators only."""

from dataclasses import replace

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
from cldd_core.gate.checks import Check, ModelQuality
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
CHECK_NAMES = {
    "risk bound": "the bound on defaults",
    "support": "the number of accepted borrowers",
    "coverage": "the share accepted",
    "review share": "the share sent to review",
}
MISSES_STATED = 3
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
        f"{words.plural(labelled.loans, 'loan')} the lender also approved, "
        f"{words.counted_bad(labelled.bad, labelled.unresolved)}.",
        SWAP_IN_BASES[risk.swap_in_basis] if risk.swap_ins else None,
        None
        if risk.upper is None
        else f"Defaults among all it accepts are at most {words.percent(risk.upper, 2)}, "
        f"against a limit of {words.limit(risk.max_risk)}.",
    )


def figures(detail: CandidateDetail) -> list[Figure]:
    risk = detail.risk
    failed = {check.name: check for check in detail.checks if not check.passed}
    why = {check.reason for check in failed.values()}
    accepted = words.plural(risk.accepted, "row")
    if short := failed.get("coverage"):
        accepted += f", and it needs {words.limit(short.limit)}"
    return [
        Figure(
            "Defaults, at most",
            words.percent(risk.upper, 2),
            f"limit {words.limit(risk.max_risk)}",
            _tone("risk bound" in failed),
        ),
        Figure("Accepted", words.percent(risk.coverage), accepted, _tone("coverage" in failed)),
        Figure(
            "Swap-ins",
            words.count(risk.swap_ins),
            f"{risk.unlabelled_swap_ins:,} with no label",
            _tone(reasons.UNLABELLED_SWAP_INS in why),
        ),
        replace(_estimate("AUC", detail.battery.auc), tone=_tone(reasons.RANKING in why)),
    ]


def misses(detail: CandidateChecks) -> str | None:
    """Each criterion that was not met, with its figure."""
    missed = [
        f"{_check_name(check)} is {_spell(check)(check.value)}, "
        f"against a limit of {_spell(check)(check.limit)}"
        for check in detail.checks
        if not check.passed and check.value is not None
    ]
    more = f", and {len(missed) - MISSES_STATED} more" if len(missed) > MISSES_STATED else ""
    return f"Not met: {'; '.join(missed[:MISSES_STATED])}{more}." if missed else None


def _tone(failed: bool) -> Tone:
    return "fail" if failed else "plain"


def _check_name(check: Check) -> str:
    slice_name, colon, name = check.name.rpartition(": ")
    return f"{slice_name}{colon}{CHECK_NAMES.get(name, name)}"


def _spell(check: Check) -> Spell:
    name = check.name.rpartition(": ")[2]
    if "risk bound" in name or name in ("coverage", "review share"):
        return lambda share: words.percent(share, 2)
    return words.amount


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
            "Against the champion",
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
    failed = {check.name: check for check in detail.checks if not check.passed}

    def risk_row(name: str, prefix: str, risk: Risk) -> Row:
        support, coverage, bound = (
            failed.get(prefix + each) for each in ("support", "coverage", "risk bound")
        )
        labelled = risk.labelled
        unresolved = f"\n{labelled.unresolved:,} of them have no outcome" if labelled.unresolved else ""
        return [
            Cell(name, note=risk.undefined or ""),
            _result(not (support or coverage or bound)),
            Cell(words.count(risk.support), "fail", f"needs {words.count(support.limit)}")
            if support
            else words.count(risk.support),
            Cell(words.percent(risk.coverage), "fail", f"needs {words.limit(coverage.limit)}")
            if coverage
            else words.percent(risk.coverage),
            Cell(
                words.percent(labelled.rate, 2),
                note=f"{labelled.bad + labelled.unresolved:,} bad{unresolved}",
            ),
            Cell(words.percent(risk.upper, 2), _tone(bool(bound)), f"limit {words.limit(risk.max_risk)}"),
            Span(labelled.rate, labelled.rate, risk.upper, risk.max_risk, _tone(bool(bound))),
        ]

    risk = detail.risk
    bounds = TableBlock(
        "Defaults among the accepted, overall and in each slice",
        "The dot is the rate among those that the lender also approved. The bar ends at the bound, swap-ins "
        "included, which may not pass the upright mark. Each row also needs enough accepted borrowers.",
        ["Slice", "Result", "Borrowers", "Accepted", "Observed", "Upper bound", ""],
        [
            risk_row("Everyone", "", risk),
            *(
                risk_row(f"{each.column}: {each.value}", f"{each.column} = {each.value}: ", each.risk)
                for each in detail.slices
            ),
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
                _check_name(check),
                _result(check.passed),
                Cell(_spell(check)(check.value), _tone(not check.passed)),
                _spell(check)(check.limit),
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
    columns = [
        "Accepted rows",
        "Loans",
        "Borrowers",
        "Defaulted",
        "No outcome, so bad",
        "Rate",
        "Upper bound",
    ]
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
        known = f"{words.percent(cell.rate)} bad, of {cell.labelled:,} with an outcome"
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
    return TableBlock(title, caption, ["Figure", "Challenger", "Champion", "Difference"], rows, half=True)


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
