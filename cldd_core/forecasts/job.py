"""The forecast job: what a challenger would do at each approval rate."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from cldd_core.books.book import Book
from cldd_core.books.spelling import listed
from cldd_core.errors import BadInput
from cldd_core.fairness.figures import fair_lending
from cldd_core.fairness.groups import segments
from cldd_core.forecasts import portrait
from cldd_core.forecasts.applicants import applicants_of, sample_size
from cldd_core.forecasts.risk import STREAMS, risk_model
from cldd_core.forecasts.spec import AtRate, CurvePoint, ForecastPlan, ForecastReport
from cldd_core.forecasts.strategy import Strategy
from cldd_core.jobs import Findings, Inputs, JobKind, Whole
from cldd_core.learners.cost import require_feasible
from cldd_core.learners.design import encoded_width
from cldd_core.learners.training import Unfittable, one_thread
from cldd_core.levers.spec import IncumbentScore
from cldd_core.policies.suitability import learner_notes, require_suited
from cldd_core.stats.arrays import Flags, Floats
from cldd_core.worlds.columns import WorldColumns

FEWEST_DECLINES, FEWEST_OF_EACH_OUTCOME = 20, 15
MORE_APPROVED = 0.1
GRID = [step / 20 for step in range(1, 21)]
RANGE = (
    "The swap-ins' range is an assumption that was checked on known truth. It is not a confidence interval."
)


def require_forecastable(book: Book, book_id: str) -> None:
    if (declines := int((~book.funded).sum())) < FEWEST_DECLINES:
        raise BadInput(
            f"Book {book_id} has {declines or 'no'} declines, "
            f"so it does not show whom a new cutoff would let in.",
            field="book_id",
            remedy="Export every application, declined ones included, with the same columns, "
            "the decision and the "
            "score that you decided on. Add it with --funded and --incumbent-score.",
            code="no-declines",
        )
    bad, good = int(book.bad.sum()), int((book.known & ~book.bad).sum())
    if min(bad, good) * sample_size(book) / len(book) < FEWEST_OF_EACH_OUTCOME:
        needed = round(FEWEST_OF_EACH_OUTCOME * len(book) / sample_size(book))
        detail = (
            f"Book {book_id} has {bad:,} bad and {good:,} good loans, and a forecast needs {needed} of each."
        )
        raise BadInput(detail, field="book_id", remedy="Add a book with more loans.", code="too-little-data")


def _split(plan: ForecastPlan, inputs: Inputs) -> list[Whole]:
    book_id, book = plan.request.book_id, inputs.book(plan.request.book_id)
    columns = WorldColumns(f"book {book_id}", book.features, book.incumbent_score is not None)
    if (segment := plan.request.segment) and segment not in book.features:
        remedy = f"Name one of {listed(list(book.features), 50)}."
        raise BadInput(f"The book has no feature {segment!r}.", field="segment", remedy=remedy)
    if recipe := plan.recipe:
        if recipe.lever.explore_rate:
            detail = (
                f"The {recipe.lever.kind} lever buys outcomes of declines, and a real book has none to sell."
            )
            raise BadInput(detail, field="policy_id", remedy="Send the trained model's scores.")
        if isinstance(recipe.lever, IncumbentScore):
            columns.require_score()
        require_suited(recipe, columns, weighted=book.weight is not None)
        width = encoded_width(book.features.iloc[:: len(book) // 5000 + 1])
        require_feasible(recipe.learner, sample_size(book), width, 2 * (recipe.lever.fits + 1))
    return [Whole()]


def _strategy(plan: ForecastPlan, book: Book, inputs: Inputs) -> Strategy:
    applicants = applicants_of(book)
    if plan.pds:
        pd = np.frombuffer(inputs.blob(plan.pds), "<f8")
        risk = risk_model(applicants).learning_from(pd[applicants.rows])
        return Strategy(book, pd, risk, applicants.rows, plan.request)
    assert plan.recipe
    (pd,) = applicants.cross_fit([plan.recipe], STREAMS.under("challenger"), in_time=False)
    sample = applicants.book
    return Strategy(sample, pd, risk_model(applicants), slice(None), plan.request, len(book) / len(sample))


def _run(plan: ForecastPlan, _: Whole, inputs: Inputs) -> ForecastReport:
    book = inputs.book(plan.request.book_id)
    if plan.test_loans:
        chance, outcome = np.frombuffer(inputs.blob(plan.test_loans), "<f8").reshape(2, -1)
        book = replace(book, explore_probability=chance, test_outcome=outcome)
    try:
        with one_thread():
            return _report(plan, _strategy(plan, book, inputs), len(book))
    except Unfittable as error:
        raise BadInput(str(error), field="book_id", remedy="Add a book with more loans.") from None


def _report(plan: ForecastPlan, strategy: Strategy, applicants: int) -> ForecastReport:
    request, book = plan.request, strategy.book
    ties = STREAMS.rng("ties").random(len(book))
    order = np.lexsort((ties, strategy.pd))
    share, lender_rate = strategy.shares(order), float(np.average(book.funded, weights=strategy.weight))
    focus = next(iter(request.approval_rates), min(round(lender_rate + MORE_APPROVED, 2), 1))
    asked = sorted({*(request.approval_rates or GRID), focus})
    searched = [step / 50 for step in range(1, 51)]
    at = {rate: strategy.at(share < rate, rate) for rate in sorted({*asked, *searched})}
    within = [
        each for each in at.values() if each.approved_n and each.bad_rate_high <= (request.max_risk or 1)
    ]
    approved, today = share < focus, strategy.at(book.funded, lender_rate)
    moved = approved & ~book.funded
    unseen = np.cumsum((strategy.weight * ~book.funded)[order]) / np.cumsum(strategy.weight[order])
    days = None if book.decided_at is None else np.ptp(book.decided_at) / np.timedelta64(1, "D")
    columns = WorldColumns("the book", book.features)
    return ForecastReport(
        request=request,
        challenger=plan.challenger,
        applicants=applicants,
        months=None if days is None else (days + 1) / 30.44,
        today=today,
        focus=at[focus],
        rates=[at[rate] for rate in asked],
        best=max(within, key=lambda each: each.profit, default=None),
        evidence_ends_at=float(share[order].max(where=unseen <= 0.01, initial=0)),
        challenger_curve=[_point(each) for each in at.values() if each.approved_n],
        champion_curve=_champion(strategy, ties, today),
        segments=_segments(strategy, approved),
        traits=portrait.traits(book.features, moved, approved & book.funded),
        swap_in_profile=portrait.profile(strategy.pd[moved], strategy.amount[moved]),
        test_loans=0 if book.test_outcome is None else int((~np.isnan(book.test_outcome)).sum()),
        fairness=fair_lending(book, strategy.pd, approved),
        notes=[
            *_notes(plan, strategy, applicants),
            *(learner_notes(plan.recipe, columns) if plan.recipe else []),
        ],
    )


def _point(found: AtRate) -> CurvePoint:
    figures = found.model_dump(include={"approval_rate", "bad_rate", "profit"})
    return CurvePoint(**figures, low=found.bad_rate_low, high=found.bad_rate_high)


def _champion(strategy: Strategy, ties: Floats, today: AtRate) -> list[CurvePoint]:
    """The lender would drop its worst-scored loans first, and add its best-scored declines first."""
    book = strategy.book
    if book.incumbent_score is None:
        return [_point(today)]
    share = strategy.shares(np.lexsort((ties, book.incumbent_score, ~book.funded)))
    found = [today, *(strategy.at(share < rate, rate) for rate in GRID[1::2])]
    return sorted(map(_point, found), key=lambda point: point.approval_rate)


def _segments(strategy: Strategy, approved: Flags) -> dict[str, AtRate]:
    if not (column := strategy.request.segment):
        return {}
    groups = segments(strategy.book.features[column])
    among = {str(name): np.asarray(groups.codes == code) for code, name in enumerate(groups.categories)}
    return {
        name: strategy.at(approved, float(np.average(approved[rows], weights=strategy.weight[rows])), rows)
        for name, rows in among.items()
    }


def _notes(plan: ForecastPlan, strategy: Strategy, applicants: int) -> list[str]:
    book, risk = strategy.book, strategy.risk
    open_loans, sampled = int((book.funded & ~book.known).sum()), len(risk.weight)
    notes = {
        RANGE: True,
        (
            "It assumes that future applicants are like the book's, and that swap-ins take up their offers."
        ): True,
        "The book has no incumbent's score, so the range is wider.": book.incumbent_score is None,
        "The book has no amounts, so every loan is priced at a principal of 1.": book.amount is None,
        f"{open_loans:,} loans are still open, and count at their modelled risk. "
        f"If bad loans close sooner than "
        "good ones, the book's bad rate is too high.": open_loans,
        f"{risk.knocked_out.mean():.0%} of applicants seem to have failed a knock-out rule. "
        f"No loan shows their "
        "risk.": risk.knocked_out.mean() >= 0.005,
        f"The declines' risk is modelled on a random {sampled:,} of the applicants.": sampled < applicants,
        "The scores were confirmed to be out of sample, and not checked.": plan.request.confirm_out_of_sample,
    }
    return [text for text, applies in notes.items() if applies]


def _assemble(
    plan: ForecastPlan, results: Sequence[ForecastReport], inputs: Inputs
) -> Findings[ForecastReport]:
    cells = {"both_approve", "swap_out", "both_decline"}
    rows = [
        each.model_dump(exclude=cells)
        | {f"{cell}_{name}": value for cell in sorted(cells) for name, value in getattr(each, cell)}
        for each in results[0].rates
    ]
    return Findings(results[0], rows)


FORECAST = JobKind(ForecastPlan, Whole, ForecastReport, _split, _run, _assemble)
