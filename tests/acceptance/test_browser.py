"""People's work in Chromium, against `cldd serve` on SQLite and against Postgres with Celery workers.

Each test has a team and a series of its own, so they share one service.
"""

import io
import json
import re
from contextlib import ExitStack, closing

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from benchmarks.monitoring.lenders import SPEC, extract, month_end
from cldd_core.gate import packet
from cldd_core.worlds.example import example_lender
from cldd_service.web.site import PAGE_SIZE
from tests.support import monitoring
from tests.support.browser import Reader, check_page, chromium, cut_off, smallest_text, watched_tab
from tests.support.holdout import BOOK, CARD, as_file, loans, manifest, ok
from tests.support.service import SOUND, TINY_SWEEP, User, quick_standard
from tests.support.stack import Stack

pytestmark = pytest.mark.slow
POINTS = "income, <30, 510\nincome, rest, 640"


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture(scope="module", params=["local", "celery"])
def stack(request, tmp_path_factory):
    with closing(Stack(tmp_path_factory.mktemp(request.param), request.param)) as running:
        yield running


class Office:
    """One team's developer and a validator, by API and by browser."""

    def __init__(self, stack, browser, tabs, name):
        self.stack, self.name, self._browser, self._tabs = stack, name, browser, tabs
        self.developer, self.validator = self.user("developer", "Dana"), self.user("validator", "Vik", "risk")

    def user(self, role, name, team=None):
        request = {"role": role, "team": team or self.name, "name": name}
        return User(self.stack.http, self.stack.admin.add("tokens", request)["token"])

    def reader(self, user, path="/"):
        home = str(self.stack.http.base_url).rstrip("/")
        return Reader(self._tabs.enter_context(watched_tab(self._browser, home)), user, path)

    def check(self, reader, name):
        """For the states that only a form's answer has. They look the same on both databases."""
        if self.stack.runtime == "local":
            check_page(reader.tab, name)

    def loans(self, part, rows=1200, start="2020-01-01"):
        return loans(f"{self.name}-{part}", rows, start)

    def book(self, table=None, **form):
        table = self.loans("train", 200, "2019-01-01") if table is None else table
        return ok(self.developer.post("/v1/books", data=form or BOOK, files=as_file(table)))["id"]

    def frame(self, table=None, **changes):
        form = {"manifest": json.dumps(manifest(series=self.name, **changes))}
        table = self.loans("frame") if table is None else table
        return ok(self.validator.post("/v1/frames", data=form, files=as_file(table)))["id"]

    def model(self, name="scorecard"):
        spec = {"checkpoint": {**CARD, "trained_on": self.book()}, "decision": {"accept_at_or_below": 0.05}}
        return self.developer.add("policies", {"name": name, **spec})["id"]

    def run(self, resource, request):
        report_id = self.developer.add(resource, request)["report_id"]
        assert self.developer.get(f"/v1/reports/{report_id}", params={"wait": 80}).status_code == 200
        return report_id

    def eligible(self, name, **terms):
        self.validator.add("standards", quick_standard(self.name) | terms)
        policy = self.developer.add("policies", {"name": name, "recipe": SOUND})["id"]
        return policy, self.run("qualifications", {"policy_id": policy, "standard": self.name})


@pytest.fixture
def office(stack, browser, request):
    with ExitStack() as tabs:
        yield Office(stack, browser, tabs, "-".join(request.node.originalname.split("_")[1:5]))


def csv(table, name="table.csv"):
    return name, table.to_csv(index=False).encode()


def test_a_first_time_user_is_led_from_a_file_to_an_eligible_policy(office):
    dana = office.reader(office.developer)
    office.check(dana, "first-visit")
    dana.press("Add a book")
    dana.press("Read the file", then="Choose a file.")
    applications = example_lender()[0].rename(columns={"status": "ending"})
    dana.fill({"File": csv(applications, "Applications 2024.csv")})
    dana.press("Read the file", then="Confirm the columns")
    expect(dana.field("Approval decision")).to_have_value("approved")
    expect(dana.field("Your current score")).to_have_value("legacy_score")
    dana.press("Check", then="What was understood")
    dana.fill({"Outcome": "ending"})
    expect(dana.field("defaulted", dana.group("Values that mean default"))).to_be_checked()
    dana.press("Check again", then="12,000\n")
    dana.sees(f"{(applications.ending == 'defaulted').sum():,}", "This cannot be undone")
    office.check(dana, "book-confirm")
    assert ok(office.developer.get("/v1/books")) == []
    dana.press("Add this book", then="is not shared")
    dana.sees("Applications 2024")

    dana.press("Describe your model")
    expect(dana.field("Reject inference")).to_have_value("incumbent-score")
    dana.fill({"Name": "Challenger 2027"})
    dana.press("Freeze this policy", then="It has not been tested")
    dana.press("Get a provisional verdict")
    dana.press("Get the verdict", then="Provisional verdict: it would pass")
    office.check(dana, "provisional-verdict")
    (policy,) = ok(office.developer.get("/v1/policies"))
    assert office.developer.gate(policy["id"], "frontier")["reasons"] == ["hold:no-report"]

    vik = office.reader(office.validator, dana.tab.url)
    vik.press("Write a standard")
    vik.fill({"Name": "Cards 2027"})
    vik.press("Publish this standard", then="The recipe must qualify on Applications 2024")
    dana.press("Qualify a recipe")
    dana.fill({"Standard": "Cards 2027"})
    dana.press("Qualify", then="Passed")
    dana.sees("Challenger 2027", "Next step", "Eligible under Cards 2027")
    shown = dana.main.inner_text()
    assert not re.search(r"[0-9a-f]{24}|replicate|emp_world|[Dd]ials|frontier|severity", shown), shown
    office.check(dana, "qualification-passed")
    dana.press("Validation report", then="Ready for the committee's decision")


def test_a_form_keeps_its_input_after_an_error_and_back_gives_a_page(office):
    vik = office.reader(office.validator, "/standards/new")
    vik.fill({"Name": "frontier", "The challenger will approve (%)": "170"})
    vik.press("Add a population")
    expect(vik.main.locator(".row").last.get_by_label("Population", exact=True)).to_be_focused()
    vik.fill({"Population": "Simulated: fitted to a book"}, vik.main.locator(".row").last)
    vik.press("Publish this standard", then="It must be at most 100%.")
    expect(vik.main.get_by_role("alert")).to_be_focused()
    expect(vik.field("The challenger will approve (%)")).to_have_value("170")
    office.check(vik, "form-errors")
    vik.main.locator(".row").last.get_by_role("button", name="Remove").click()
    expect(vik.main).not_to_contain_text("Choose one.")
    vik.fill({"The challenger will approve (%)": "70"})
    vik.press("Publish this standard", then="exists with other content")
    vik.fill({"Name": office.name})
    vik.press("Publish this standard", then="It never changes.")
    assert ok(office.validator.get(f"/v1/standards/{office.name}"))["frontier"]["approval_rate"] == 0.7
    vik.tab.go_back()
    vik.sees("Write a standard")

    # These answer a POST with a page.
    frame = office.frame()
    for path, button, answer in (
        ("/ledger", "Verify the evidence", "matches the ledger"),
        (f"/frames/{frame}", "Open the outcomes", "Outcomes as known"),
    ):
        vik.tab.goto(path)
        vik.press(button, then=answer)
        vik.tab.get_by_role("link", name="Jobs").click()
        vik.sees("This list updates by itself")
        vik.tab.go_back()
        expect(vik.tab).to_have_url(re.compile(path))
        expect(vik.main.locator("h1")).to_be_visible()


def test_a_holdout_from_its_file_to_a_packet_and_retirement(office):
    table = office.loans("frame")
    vik = office.reader(office.validator, "/frames")
    vik.press("Size a holdout")
    vik.fill({"Highest bad rate (%)": "5"})
    vik.press("Work it out", then="Accepted loans needed")
    vik.sees("59")  # the least n at which 0.95 ** n is under 0.05
    vik.press("Cancel")
    vik.press("Freeze a holdout")
    vik.fill({"File": csv(table)})
    vik.press("Read the file", then="Describe the holdout")
    vik.fill({"Series": office.name, "Highest bad rate (%)": "4", "Performance window, in days": "60"})
    vik.fill({"income": True, "region": True}, vik.group("Columns that a model may read"))
    vik.press("Add a segment", then="Remove")
    vik.fill({"Column": "region"})
    vik.press("Check", then="Nothing was saved")
    vik.fill({"Outcomes known up to": "2020-04-15"})
    vik.press("Check", then="How its loans count")
    office.check(vik, "frame-confirm")
    vik.press("Freeze this holdout", then="Outcomes still arriving")
    vik.press("Amend")
    vik.fill({"Highest bad rate (%)": "8"})
    vik.press("Amend", then="8%")
    vik.press("Add outcomes")
    vik.fill({"File of outcomes": csv(table[["loan", "status"]]), "Outcomes known up to": "2021-12-31"})
    vik.press("Add these outcomes", then="Judge a trained model on it")
    holdout = vik.tab.url
    vik.press("Write a standard")
    vik.fill({"Accept a holdout of booked loans only": True, "Validators who must approve": "1"})
    vik.press("Publish this standard", then="1 validator must approve")

    trained_on = office.book()
    office.book(office.loans("choose", 900, "2019-06-01"))
    dana = office.reader(office.developer, holdout)
    assert dana.download("Download the rows to score").startswith(b'"loan","income","region"\n')
    dana.tab.goto("/policies/new")
    dana.fill(
        {"Name": "Card", "Describe how the model is built": False, "Trained model": "A points scorecard"}
    )
    dana.fill({"Points": "income, under 30, 510"})
    dana.field("Trained on").select_option(trained_on)
    dana.press("Freeze this policy", then="Line 1 is not")
    dana.fill({"Points": POINTS})
    office.check(dana, "policy-scorecard")
    dana.press("Freeze this policy", then="It has not been tested")
    dana.press("Find a cutoff")
    dana.field("Book").select_option(index=1)
    dana.fill({"Highest bad rate (%)": "3"})
    dana.press("Start", then="Accept at a PD of")
    dana.press("Use this cutoff")
    dana.fill({"Name": "Card with cutoff"})
    dana.press("Freeze this policy", then="It has not been tested")
    dana.main.get_by_role("listitem").filter(has_text=f"under {office.name}").get_by_text(
        "Evaluate", exact=True
    ).click()
    dana.sees("It spends one of the holdout's looks")
    dana.press("Evaluate", then="The model passes on the holdout")
    dana.sees("Card with cutoff", "Not signed off")
    evaluation = dana.tab.url

    vik.tab.goto(evaluation)
    vik.press("Validation report")
    vik.press("Open the report", then="Awaiting approval")
    assert vik.download("Download as PDF").startswith(b"%PDF")
    assert b"Card with cutoff" in vik.download("Download as HTML")
    office.check(vik, "validation-report-opened")
    vik.press("Record a finding")
    vik.fill({"Finding": "It reads one column."})
    vik.press("Record the finding", then="It reads one column.")
    vik.press("Validation report")
    vik.press("Open the report")
    vik.press("Sign off")
    vik.fill({"Decision": "Approve", "Comment": "Sound.", "Conditions": "Review in a year."})
    vik.press("Record my decision", then="On condition: Review in a year.")
    office.check(vik, "policy-approved")
    vik.press("Promote", then="Nothing is live now")
    vik.press("Promote", then="Live now")
    sealed = vik.download("Download the packet")
    assert packet.verify(sealed).ok
    vik.press("Check a packet")
    for content, said in (
        (sealed, "is genuine"),
        (sealed.replace(b"Sound.", b"Unsound."), "cannot be trusted"),
    ):
        vik.fill({"Packet": ("packet.json", content)})
        vik.press("Check it", then=said)

    vik.tab.goto(holdout)
    vik.press("Retire", then="any that passed on it stop being eligible")
    vik.fill({"Reason": "Too old."})
    vik.press("Retire this holdout", then="No longer blind")
    dana.tab.reload()
    dana.sees("Its holdout is no longer blind, so it does not count", "Held under")
    assert "stays blind" not in dana.main.inner_text()


def test_an_evaluations_detail_gives_the_counts_of_its_bound_and_marks_what_failed(office):
    table = office.loans("frame")
    table.loc[:39, "status"] = ""
    accepted = table[table.income >= 30]
    defaulted, unresolved = (accepted.status == "Charged Off").sum(), (accepted.status == "").sum()
    criteria = {"max_risk": 0.2, "min_coverage": 0.95}
    frame = office.frame(table, accept_unresolved=40, criteria=criteria)
    request = {"policy_id": office.model(), "frame_id": frame, "spend_look": True}
    report = f"/reports/{office.run('evaluations', request)}"
    vik = office.reader(office.validator, report)
    vik.press("Open the detail (recorded)", then="For validators only")
    vik.sees(f"{defaulted + unresolved} counted as bad ({defaulted} defaulted, {unresolved} with no outcome)")
    vik.sees(f"{defaulted + unresolved} bad", "Not met: the share accepted")
    share = len(accepted) / len(table)
    expect(vik.main.locator(".figures > .fail b")).to_have_text([f"{share:.1%}"])
    expect(vik.main.locator("td.figure.fail > span")).to_have_text([f"{share:.1%}", f"{share:.2%}"])
    office.check(vik, "evaluation-detail")

    vik.tab.emulate_media(media="print")
    vik.tab.set_viewport_size({"width": 680, "height": 1000})  # A4 within its margins
    assert (cut_off(vik.tab), smallest_text(vik.tab) >= 12) == ([], True)
    vik.tab.emulate_media(media="screen")
    vik.tab.set_viewport_size({"width": 360, "height": 740})
    assert cut_off(vik.tab) == []
    lines = (
        "(cell) => { const all = new Range(); all.selectNode(cell); return all.getClientRects().length - 1 }"
    )
    assert vik.main.get_by_role("rowheader", name="Champion declines").evaluate(lines) <= 2

    vik.press("Release the detail", then="This cannot be undone")
    vik.press("Release it to the team", then="no longer blind")
    office.reader(office.developer, report).press("Open the detail (recorded)", then="counted as bad")


def test_a_model_that_is_scored_outside_is_evaluated_from_its_files(office):
    table = office.loans("frame")
    frame, trained_on = office.frame(table), office.book()
    dana = office.reader(office.developer, "/policies/new")
    dana.fill({"Name": "Outside", "Trained model": "Any model, scored outside", "Set a cutoff": True})
    dana.fill({"The model's file": ("model.pkl", b"weights"), "Accept at a PD of at most (%)": "500"})
    dana.field("Trained on").select_option(trained_on)
    dana.press("Freeze this policy", then="It must be at most 100%.")
    dana.fill({"Accept at a PD of at most (%)": "5"})  # the file is still chosen
    dana.press("Freeze this policy", then="It has not been tested")
    dana.tab.goto(f"/frames/{frame}")
    dana.press("Evaluate a model")
    dana.press("Evaluate", then="Nothing was saved")
    dana.fill({"Its scores": csv(table[["loan"]].assign(pd=np.where(table.income < 30, 0.3, 0.005)))})
    dana.press("Evaluate", then="The model passes on the holdout")

    vik = office.reader(office.validator, f"/frames/{frame}")
    vik.press("Record a disclosure")
    vik.fill({"Who saw it": "A vendor", "When": "2022-03-01", "What they saw": "Labels"})
    vik.press("Record it", then="It was exposed outside the service")


def test_after_a_rollback_each_page_says_which_was_withdrawn_and_which_restored(office):
    (old, _), (new, _) = office.eligible("Old"), office.eligible("New")
    pipeline = office.reader(office.user("gate", "Pipeline"))
    for policy, told in ((old, "Nothing is live now"), (new, "It replaces “Old”")):
        pipeline.tab.goto(f"/policies/{policy}")
        pipeline.press("Promote", then=told)
        pipeline.press("Promote", then="Live now")
    pipeline.press("Roll back", then="“Old” is restored")
    pipeline.fill({"Reason": "Early arrears."})
    pipeline.field("Reason").press("Tab")
    pipeline.press("Roll back", then="Live now")
    office.check(pipeline, "releases-rolled-back")
    for path in ("/releases", f"/policies/{old}", f"/policies/{new}"):
        pipeline.tab.goto(path)
        pipeline.sees("Rolled back: withdrew New, and restored Old", "Early arrears.")
        assert ("It is live." in pipeline.main.inner_text()) == path.endswith(old)


def test_the_list_keeps_a_policy_eligible_and_compares_across_its_pages(office):
    office.eligible("Oldest")
    for number in range(3):
        office.validator.add("standards", quick_standard(f"{office.name} {number}"))
    for number in range(PAGE_SIZE):
        office.developer.add("policies", {"name": f"Later {number}", "recipe": SOUND})
    dana = office.reader(office.developer)
    dana.fill({"Compare Later 24": True})
    dana.press("Next", then="Page 2")
    expect(dana.main.get_by_role("row", name="Oldest").locator(".badge")).to_have_text(["Eligible"])
    dana.fill({"Compare Oldest": True})
    dana.press("Compare two", then="Their qualifications")
    expect(dana.main.locator(".pair h2 a")).to_have_text(["Oldest", "Later 24"])


def test_records_are_found_by_name_and_the_ledger_is_filtered(office):
    frame, book = office.frame(looks=3, criteria={"max_risk": 0.0001}), office.book()
    for name, cutoff in (("Alder", 0.05), ("Birch", 0.06)):
        spec = {"checkpoint": {**CARD, "trained_on": book}, "decision": {"accept_at_or_below": cutoff}}
        policy = office.developer.add("policies", {"name": name, **spec})["id"]
        office.run("evaluations", {"policy_id": policy, "frame_id": frame})
    office.book(office.loans("other", 300, "2018-01-01"))
    dana = office.reader(office.developer, f"/books/{book}")
    dana.press("Rename")
    dana.fill({"Name": "Spring vintage"})
    dana.press("Rename", then="is not shared")

    def listed(path, values):
        dana.tab.goto(path)
        dana.fill(values)
        dana.press("Apply")
        dana.tab.wait_for_url(re.compile("sort="))
        return dana.main.locator("tbody td:first-child > :first-child")

    expect(listed("/books", {"Search": "spring"})).to_have_text(["Spring vintage"])
    names = [f"Evaluation of {name} on {office.name}, Jan 2020 to Mar 2020" for name in ("Alder", "Birch")]
    expect(listed("/reports", {"Sort": "By name"})).to_have_text(names)
    expect(listed("/reports", {"Search": "birch", "Kind": "Evaluation"})).to_have_text(names[1:])
    expect(listed("/ledger", {"About": "Policies", "Search": "dana"})).to_have_text(["Policy frozen"] * 2)
    expect(listed("/ledger", {"To": "2020-01-01"})).to_have_count(0)
    dana.sees("Nothing matches")


def test_jobs_appear_by_themselves_and_a_slow_click_on_cancel_is_not_lost(office):
    dana = office.reader(office.developer, "/jobs")
    dana.sees("No jobs yet")
    job = office.developer.add("sweeps", TINY_SWEEP | {"replicates": 1000, "applicants": 20_000})["report_id"]
    dana.sees("Sweep of logistic with naive")
    for path in ("/jobs", f"/reports/{job}"):
        dana.tab.goto(path)
        dana.main.get_by_role("button", name="Cancel").hover()
        dana.tab.mouse.down()
        for _ in range(2):  # the page fetches new progress while the button is down
            with dana.tab.expect_response(lambda answer: answer.request.resource_type == "fetch"):
                pass
        dana.tab.mouse.up()
        dana.sees("It was cancelled by Dana.")
        assert ok(office.developer.get("/v1/jobs"))[0]["state"] == "cancelled"
        if path == "/jobs":
            dana.press("Retry", then="Running")


def test_another_teams_book_is_used_only_once_it_is_shared(office):
    book = office.book(office.loans("secret", 1500).rename(columns={"income": "secret_income"}))
    office.validator.add("standards", quick_standard(office.name, worlds=[{"kind": "book", "book_id": book}]))
    rival = office.user("developer", "Rae", "rivals")
    rival.add("policies", {"name": "Rival", "recipe": SOUND})
    rae = office.reader(rival, "/standards")
    rae.press(office.name, then="It is not shared with your team")
    rae.press("Qualify a recipe")
    rae.press("Qualify", then="which is not shared with 'rivals'")
    assert ok(rival.get("/v1/jobs")) == []
    dana = office.reader(office.developer, f"/books/{book}")
    dana.press("Share")
    dana.fill({"Teams": "rivals"})
    dana.press("Save", then="is shared with rivals")
    rae.press("Qualify", then="Assumptions")


def test_a_books_severity_is_explained_and_a_standard_shows_its_real_decisions(office):
    form = {"id": "application", "funded": "approved", "drop": ["status", "legacy_score"]}
    book = office.book(example_lender(1200, seed=1)[0], **form)
    standard = office.validator.add("standards", quick_standard(office.name, applicants_book=book))
    dana = office.reader(office.developer, f"/standards/{standard['id']}")
    dana.sees("The real decisions in 1,200 rows added")
    readings = []
    for world in ("flat", "scm"):
        sweep = office.run("sweeps", TINY_SWEEP | {"worlds": [{"kind": world}]})
        dana.tab.goto(f"/books/{book}")
        dana.press("Check these decisions")
        dana.field("Qualification or sweep").select_option(sweep)
        dana.press(
            "Start", then="A report with other worlds gives the same AUC, and may give another severity"
        )
        readings += re.findall(r"an AUC of (0\.\d+)", dana.main.inner_text())
    assert readings == readings[:1] * 2


def test_a_sweep_and_every_study_start_from_their_forms(office):
    office.book()
    dana = office.reader(office.developer)
    small = {"Simulations": "1", "Applicants in each simulation": "300"}
    for title, settings in {
        "Sweep": small | {"Severities": "0, 0.4"},
        "What-if study": small | {"Query count": "30"},
        "Feedback study": small | {"Generations": "2"},
        "Hidden risk study": small | {"Strengths": "0", "Severities": "0", "Gap severities": ""},
        "Maturity study": small,
        "Fidelity study": {},
    }.items():
        dana.tab.goto("/jobs/new")
        dana.main.get_by_role("link", name=title).click()
        if settings:
            dana.fill({"Type of model": "Logistic regression"})
            dana.unfold()
            dana.fill(settings)
        dana.press("Start", then="What is not claimed")
    kinds = [job["kind"] for job in ok(office.developer.get("/v1/jobs"))]
    assert kinds[::-1] == ["sweep", "counterfactual", "feedback", "surface", "maturity", "fidelity"]


def test_a_forecast_leads_to_test_lending_and_its_readout(office):
    applications, scores = example_lender()
    dana = office.reader(office.developer, "/start")
    dana.press("Use an example", then="Example lender")
    dana.press("Forecast")
    dana.fill({"The challenger's scores": csv(scores), "Approval rates to forecast (%)": "70"})
    dana.press("Start", then="Who changes hands at 70%")
    dana.press("Plan test lending")
    dana.fill({"Name": "Pilot", "Budget": "500000"})
    dana.press("Check", then="What it should cost and show")
    dana.press("Freeze this plan", then="Send declined applicants")
    plan = dana.tab.url
    declines = (
        applications.merge(scores).query("approved == 'no'").head(1500).rename(columns={"application": "id"})
    )
    dana.press("Draw test loans")
    dana.fill({"File": csv(declines[["id", "pd", "amount"]])})
    funded = pd.read_csv(io.BytesIO(dana.download("Draw the loans"))).query("fund == 1")
    assert len(funded) > 0
    dana.tab.goto(plan)
    dana.press("Add outcomes")
    dana.fill(
        {
            "File": csv(funded[["id"]].assign(outcome="open")),
            "Outcomes known up to": f"{pd.Timestamp.now('UTC'):%F}",
        }
    )
    dana.press("Add these outcomes", then="Read out test lending")
    dana.press("Start", then="it is too soon to say")
    dana.press("Open the test lending")
    dana.press("Merge into applications")
    dana.fill({"File": csv(declines[["id"]].assign(outcome=""))})
    assert pd.read_csv(io.BytesIO(dana.download("Merge"))).explored.sum() == len(funded)


def test_a_red_monitor_holds_its_policy_until_a_validator_clears_it(office):
    policy, _ = office.eligible("Live")
    office.validator.add("promotions", {"policy_id": policy, "standard": office.name})
    file = csv(extract(monitoring.BOOK, monitoring.RED_MONTH))
    dana = office.reader(office.developer, f"/policies/{policy}")
    dana.press("Monitor it")
    dana.fill({"File": file})
    dana.press("Read the file", then="Describe the monitor")
    dana.fill({"Name": "Cards", "Date of default": "defaulted"})
    dana.fill({"Performance window, in days": SPEC["outcome_window_days"]})
    office.check(dana, "monitor-confirm")
    dana.press("Add this monitor", then="A red result holds its policy")
    dana.fill({"File": file, "Outcomes known up to": month_end(monitoring.RED_MONTH)})
    dana.press("Send", then="Red: defaults are above the PDs")
    dana.press("Open the monitor", then="It holds its policy at the gate")
    assert office.developer.gate(policy, office.name)["reasons"] == ["hold:monitoring"]
    vik = office.reader(office.validator, dana.tab.url)
    vik.press("Clear")
    vik.fill({"Reason": "A known recession."})
    vik.press("Clear it", then="Cleared by Vik")
    assert office.developer.gate(policy, office.name)["eligible"]
    vik.press("Retire")
    vik.fill({"Reason": "Replaced."})
    vik.press("Retire this monitor", then="Retired")


def test_an_admin_creates_a_token_that_is_shown_once_and_revokes_it(office):
    admin = office.reader(office.stack.admin, "/tokens")
    admin.press("Create a token")
    admin.fill(
        {"Who or what will hold it": "Ada", "Role": "Auditor: reads, and changes nothing", "Team": "audit"}
    )
    admin.press("Create the token", then="Copy it now")
    office.check(admin, "token-issued")
    ada = User(office.stack.http, admin.main.locator(".secret").inner_text())
    assert ada.get("/v1/verification").is_success
    admin.press("Back to tokens", then="Ada")
    admin.tab.go_back()
    admin.sees("Create a token")
    assert ada.token not in admin.tab.content()
    admin.tab.goto("/tokens")
    admin.press("Revoke Ada", then="Revoke “Ada”")
    admin.press("Revoke the token", then="Revoked")
    assert ada.get("/v1/policies").status_code == 401
