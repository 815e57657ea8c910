"""Each alarm on a lender that should raise it, the figures against other sources, and the guarantees."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import roc_auc_score

from benchmarks.monitoring import sba
from benchmarks.monitoring.alarms import false_alarms, is_red, months_to_alarm
from benchmarks.monitoring.histories import Lender, history
from benchmarks.monitoring.lenders import COLUMNS, WINDOW, Follower, changes, extract, lend, month_end
from cldd_core.books.build import build_book
from cldd_core.books.spec import BookSpec
from cldd_core.monitors.binning import first_portfolio
from cldd_core.monitors.excess import Excess
from cldd_core.monitors.timing import Development

SOUND = lend(24, 1000, seed=4)
LATEST = SOUND.issued > pd.Timestamp(month_end(22))


def sent(table, month=23, **spec):
    follower = Follower.of(**spec)
    return follower.send(table, month_end(month)), follower.report()


def test_a_sound_model_is_green_and_its_curve_is_the_true_one():
    raised, report = sent(extract(SOUND, 23), segments=["region"])
    assert (raised, report.status) == ([], "green")
    assert report.calibration.low < 1 < report.calibration.high
    true = np.clip((30.4 * (np.arange(14) + 0.5) - 61) / 304, 0, 1)
    assert report.timing.due == pytest.approx(true, abs=0.04)


def test_years_of_good_vintages_do_not_hide_a_turn():
    raised, report = sent(extract(lend(60, 600, 5, lambda month: 2.5 if month >= 53 else 0.9), 59), 59)
    assert (raised, report.status) == (["risk-above-pd"], "red")
    assert report.calibration.high < 1.25


def test_before_any_vintage_matures_only_a_sure_excess_is_red():
    def early(book):
        return book.assign(defaulted=(book.issued + pd.Timedelta(days=20)).where(book.defaulted.notna()))

    raised, report = sent(extract(early(lend(4, 2000, 6)), 3), 3)
    assert (raised, report.timing.learned) == ([], False)
    assert sent(extract(early(lend(4, 2000, 6, lambda _: 2)), 3), 3)[0] == ["risk-above-pd"]


def test_older_loans_teach_the_curve_and_are_not_judged():
    rows = extract(lend(24, 1000, 7, lambda month: 3 if month < 17 else 1), 23)
    live = rows.issued >= "2021-06-01"
    raised, report = sent(rows.assign(pd=rows.pd.where(live)), live_from="2021-06-01")
    assert (raised, report.timing.learned, report.loans.funded) == ([], True, live.sum())


def test_shuffled_scores_lose_their_ranking_and_keep_their_level():
    rows = extract(SOUND, 23)
    recent = rows.issued > pd.Timestamp(month_end(11))
    rows.loc[recent, "pd"] = np.random.default_rng(0).permutation(rows.pd[recent])
    assert sent(rows)[0] == ["ranking-lost"]


@pytest.mark.parametrize(("high", "raised"), [(0.3, []), (0.1, ["swap-in-risk"]), (None, ["swap-in-risk"])])
def test_swap_ins_answer_to_the_top_of_their_forecast(high, raised):
    rows = extract(SOUND, 23).assign(swapped=SOUND.pd > 0.15)  # they default at about 21%
    rows["pd"] = rows.pd.where(~rows.swapped, rows.pd * 0.6)
    promise = high and {"approval_rate": 0.7, "rate": high / 1.5, "low": high / 2, "high": high}
    found, report = sent(rows, columns=COLUMNS | {"swap_in": "swapped"}, promise=promise)
    assert found == raised
    assert report.swap_ins.low < SOUND.defaulted[rows.swapped].notna().mean() < report.swap_ins.high


def test_a_bad_segment_is_amber_and_named():
    rows = extract(SOUND, 23).assign(channel=np.where(SOUND.index % 10, "branch", "broker"))
    rows["pd"] = rows.pd.where(rows.channel == "branch", rows.pd / 2.5)
    raised, report = sent(rows, segments=["channel"])
    assert (raised, report.status) == (["segment-risk"], "amber")
    assert "channel: broker" in report.alarms[0].why


def test_moved_inputs_scores_and_approvals_are_amber():
    rows = extract(SOUND, 23).assign(funded=~LATEST | (SOUND.index % 4 > 0))
    rows.loc[LATEST, ["ratio", "pd"]] = rows[LATEST].assign(ratio=np.nan, pd=rows.pd / 2)[["ratio", "pd"]]
    raised, report = sent(rows, columns=COLUMNS | {"funded": "funded"})
    assert raised == ["scores-moved", "inputs-moved", "approval-rate-moved"]
    assert [(each.name, each.bin) for each in report.stability.inputs if each.moved] == [("ratio", "(blank)")]


def test_a_baseline_is_the_reference_from_the_first_month():
    table = extract(SOUND, 23).query("status != 'current'")[["ratio", "months", "status"]]
    baseline = build_book(table, BookSpec(outcome="status", bad=["bad"]))[0]
    for shift, raised in ((0, []), (1, ["inputs-moved"])):
        follower = Follower.of()
        follower.portfolio = first_portfolio(follower.watch.spec, baseline)
        assert follower.send(extract(SOUND, 0).eval(f"ratio = ratio + {shift}"), month_end(0)) == raised


def test_arrears_rise_before_defaults_do():
    follower, rng, raised = (
        Follower.of(columns=COLUMNS | {"days_past_due": "late"}),
        np.random.default_rng(8),
        [],
    )
    for month in range(12):
        rows = extract(SOUND, month)
        chance = np.where(rows.issued > pd.Timestamp(month_end(8)), 0.09, 0.03)
        raised.append(
            follower.send(rows.assign(late=45 * (rng.random(len(rows)) < chance)), month_end(month))
        )
    assert (raised[:10], raised[-1]) == ([[]] * 10, ["early-arrears"])


def test_outcomes_that_stop_arriving_are_amber():
    frozen = SOUND.assign(defaulted=SOUND.defaulted.where(SOUND.defaulted <= pd.Timestamp(month_end(20))))
    assert sent(extract(frozen, 23))[0] == ["outcomes-stopped"]
    assert sent(extract(SOUND, 23).assign(status="current"))[0] == ["outcomes-stopped"]
    assert (
        sent(extract(lend(24, 1000, 9, lambda _: 0.3), 23))[0] == []
    )  # a cautious model is not a silent one


def test_a_file_that_takes_back_many_defaults_is_amber():
    (follower := Follower.of()).send(extract(SOUND, 8), month_end(8))
    cured = extract(SOUND, 8).query("status == 'bad'")[::2].assign(status="current")
    assert follower.send(pd.concat([changes(SOUND, 9), cured]), month_end(9)) == ["defaults-withdrawn"]


def test_psi_is_the_symmetric_kl_divergence_over_the_first_vintages_deciles():
    rows = extract(SOUND, 23)
    rows["ratio"] += 0.3 * LATEST
    first, reference = (rows.ratio[rows.issued <= pd.Timestamp(month_end(month))] for month in (0, 2))
    edges = [-np.inf, *first.quantile(np.arange(1, 10) / 10, "higher"), np.inf]
    now, before = (
        pd.cut(values, edges).value_counts(sort=False) for values in (rows.ratio[LATEST], reference)
    )
    found = next(each for each in sent(rows)[1].stability.inputs if each.name == "ratio")
    assert found.psi == pytest.approx(stats.entropy(now, before) + stats.entropy(before, now), rel=1e-12)


def test_a_vintages_gini_is_scikit_learns():
    rows = extract(SOUND, 23)
    own, gini = rows[rows.issued <= pd.Timestamp(month_end(0))], sent(rows)[1].vintages[0].gini
    assert gini.gini == pytest.approx(2 * roc_auc_score(own.status == "bad", own.pd) - 1)
    assert gini.low < gini.implied < gini.high


def test_tail_chances_are_scipys():
    assert Excess("", 0, 0, 12).chance_of_at_least(20) == pytest.approx(stats.poisson.sf(19, 12))
    assert Excess("", 0, 0, 12, 1, 3).chance_of_at_least(20) == pytest.approx(stats.nbinom.sf(19, 36, 0.75))


@pytest.mark.slow
def test_the_curves_stated_error_is_its_real_one():
    due, variances, age = [], [], np.array([31 * 5])
    for seed in range(150):
        portfolio = next(history(Lender(300), range(14, 15), seed))
        curve = Development(portfolio.vintages, portfolio.as_of, WINDOW).curve
        due.append(curve.due[age][0])
        variances.append(curve.variance(age, np.ones(1)))
    assert np.mean(due) == pytest.approx(0.255, abs=0.015)
    assert np.sqrt(np.mean(variances)) == pytest.approx(np.std(due), rel=0.2)


def test_a_doubling_turns_red_within_six_months():
    assert np.mean(months_to_alarm(is_red, Lender(1500), range(2000, 2040)) <= 6) >= 0.9


@pytest.mark.slow
@pytest.mark.parametrize("loans", [300, 100_000])
def test_a_sound_model_is_seldom_red_or_amber(loans):
    red, amber = false_alarms(Lender(loans), range(2000, 2040))
    assert red <= 0.05
    assert amber <= 0.05


@pytest.mark.slow
def test_the_sba_loans_turn_red_in_the_crisis(real_data):
    report = sba.first_red(sba.scored(real_data, 1096), 1096, "2004-01-01")
    assert "2007-08" < str(report.as_of) < "2009-07"
