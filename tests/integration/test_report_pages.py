"""Every kind of report as a page, over the API and in Chromium. One gallery of reports serves them all."""

import json
import re

import pytest
from playwright.sync_api import expect

from cldd_core.canonical import digest
from cldd_core.errors import Tampered
from cldd_core.frontier.envelope_spec import BatchCheck
from cldd_core.kinds import KINDS
from cldd_core.render.html import report_html
from tests.support.browser import (
    DESK,
    Reader,
    check_page,
    chromium,
    cut_off,
    listening,
    smallest_text,
    watched_tab,
)
from tests.support.fixtures import in_process
from tests.support.gallery import FORMULA, HIDDEN_SLICE, MARKUP, fill
from tests.support.service import SOUND, TINY_SWEEP
from tests.support.web import page_routes, signed_in, text_of


@pytest.fixture(scope="module")
def gallery(tmp_path_factory):
    home = tmp_path_factory.mktemp("gallery")
    with in_process(home, f"sqlite:///{home / 'test.sqlite'}") as service:
        yield fill(service)


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture
def tab(gallery, browser):
    with listening(gallery.service.app) as home, watched_tab(browser, home) as opened:
        yield opened


@pytest.fixture(scope="module")
def admin(gallery, browser):
    with listening(gallery.service.app) as home, watched_tab(browser, home) as opened:
        yield Reader(opened, gallery.service.user("admin")).tab


def sign_in(tab, user, path):
    tab.goto(path)
    tab.get_by_label("Token").fill(user.token)
    tab.get_by_role("button", name="Sign in").click()
    expect(tab).to_have_url(path)


def detail_reads(gallery):
    entries = gallery.validator.get("/v1/ledger", params={"subject": gallery.ids["frame"]}).json()["entries"]
    return sum(entry["facts"].get("scope") == "detail" for entry in entries)


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_has_a_whole_page(gallery, kind):
    sealed, page = gallery.developer.get(f"/v1/reports/{gallery.reports[kind]}"), gallery.page(kind)
    assert (sealed.json()["kind"], page.status_code) == (kind, 200)
    assert re.findall("<h2>(.*)</h2>", page.text)[-3:] == ["Assumptions", "What is not claimed", "Digests"]
    text = text_of(page)
    assert digest(sealed.content) in text
    notes = [" ".join(note.replace("`", " ").split()) for note in sealed.json()["notes"]]
    parts = [part.strip() for note in notes for part in re.split(r"book_[0-9a-f]+", note)]  # shown by name
    assert [part for part in parts if part not in text] == []
    assert not re.search(r"\b(nan|inf)\b|[ (]None[ ,)]", text)
    assert kind == "readout" or not re.search(r"\beligible\b", text)  # there it means: may get a test loan
    assert not re.search(r"<script|<b>x|\sstyle=|\ssrc=|href=\"(?!#|data:)", page.text)
    ids = re.findall(r' id="([^"]+)"', page.text)
    assert len(ids) == len(set(ids))


def test_a_page_is_a_function_of_the_sealed_bytes(gallery):
    sealed = gallery.developer.get(f"/v1/reports/{gallery.reports['sweep']}").content
    assert report_html(sealed) == gallery.page("sweep").text


def test_a_qualification_states_its_verdict_and_is_no_release(gallery):
    passed, failed = text_of(gallery.page("qualification")), text_of(gallery.page("failed"))
    assert f"Passed: the recipe qualifies under “{MARKUP}” The recipe held to severity 0 on" in passed
    assert "not a release decision" in passed
    assert f"Not passed: the recipe does not qualify under “{MARKUP}” At 0, the mildest severity" in failed


def test_a_pass_outside_the_envelope_says_so_in_its_headline(gallery):
    report, check = (
        gallery.developer.get(f"/v1/reports/{gallery.reports[kind]}").json()
        for kind in ("qualification", "envelope-check")
    )
    assert not check["inside"]
    report["applicants_check"] = {field: check[field] for field in BatchCheck.model_fields}
    assert "but real selection is outside its envelope</h1>" in report_html(json.dumps(report).encode())


def test_one_draw_at_one_severity_with_no_model_still_has_a_page(gallery):
    starved = {"worlds": [{"kind": "flat", "default_rate": 0.005, "approval_rate": 0.05}], "applicants": 200}
    gallery.run("starved", "sweeps", {"recipe": SOUND, "replicates": 1, "severities": [1], **starved})
    text = text_of(gallery.page("starved"))
    assert "broke on 1 of 1 draw in the flat world, because no model could be fitted" in text
    assert "Nothing to draw" in text


def test_no_page_comes_before_its_report_or_reaches_another_team(gallery):
    gallery.reports["queued"] = gallery.developer.add("sweeps", TINY_SWEEP | {"seed": 1})["report_id"]
    assert gallery.page("queued").json()["code"] == "not-sealed"
    assert gallery.page("sweep", gallery.service.user(team="loans")).status_code == 404
    gallery.service.work()


def test_a_validators_page_has_the_detail_and_the_ledger_has_the_look(gallery):
    before = detail_reads(gallery)
    assert HIDDEN_SLICE not in text_of(gallery.page("evaluation", gallery.validator, detail=False))
    assert detail_reads(gallery) == before
    text = text_of(gallery.page("evaluation", gallery.validator))
    assert detail_reads(gallery) == before + 1
    detail = gallery.validator.get(f"/v1/reports/{gallery.reports['evaluation']}/detail").json()
    assert "For validators only" in text
    assert f"region: {HIDDEN_SLICE}" in text
    for each in detail["candidates"][0]["slices"]:
        assert f"{each['risk']['upper']:.2%}" in text
    assert "A segment missed its limit" in text_of(gallery.page("held", gallery.validator))


def test_a_page_takes_no_detail_but_its_own(gallery):
    sealed = gallery.validator.get(f"/v1/reports/{gallery.reports['held']}").content
    other = gallery.validator.get(f"/v1/reports/{gallery.reports['evaluation']}/detail").content
    with pytest.raises(Tampered):
        report_html(sealed, other)


def test_provisional_figures_for_several_candidates_never_read_as_a_pass(gallery):
    request = {"policy_id": gallery.ids["evaluation"], "together_with": [gallery.ids["held"]]}
    request |= {"frame_id": gallery.ids["frame"], "provisional": True, "as_of": "2021-06-01"}
    gallery.reports["provisional"] = gallery.validator.add("evaluations", request)["report_id"]
    gallery.service.work()
    text = text_of(gallery.page("provisional", gallery.validator))
    for said in (
        "Provisional figures, which cannot pass",
        "Maturity: candidate 2",
        "windows were still open",
    ):
        assert said in text
    assert "Default rate by lag" in text


@pytest.mark.parametrize("role", ["developer", "gate", "auditor"])
def test_a_team_sees_no_figure_from_the_frames_labels(gallery, role):
    user, before = gallery.service.user(role), detail_reads(gallery)
    visitor, frame = signed_in(gallery.service, user), f"/frames/{gallery.ids['frame']}"
    reports = [f"/reports/{gallery.reports[name]}" for name in ("evaluation", "held")]
    verdicts = [gallery.page("evaluation", user), gallery.page("held", user), *map(visitor.get, reports)]
    verdicts += [visitor.get(f"{path}/report.html") for path in reports]
    for page in verdicts:
        assert "on the holdout" in text_of(page)
        assert not re.search(r"%|<svg", page.text.partition("<article")[2])
    others = [
        "/policies",
        f"/policies/{gallery.ids['evaluation']}",
        "/reports",
        "/releases",
        "/ledger",
        f"/policies/{gallery.ids['evaluation']}/report?standard=holdout",
        frame,
    ]
    for page in [*verdicts, *map(visitor.get, others)]:
        assert page.status_code == 200
        assert not re.search("東|hold:(minority|selective|coverage)", text_of(page))
    for path in (frame, *reports, f"{reports[0]}/report.html"):
        assert visitor.post(path).status_code == 403
    assert detail_reads(gallery) == before


def test_every_page_opens_in_a_browser_with_users_text_as_text(gallery, tab):
    ids = gallery.ids
    named = ["/policies", "/standards", "/reports", "/frames", "/releases", f"/policies/{ids[MARKUP]}"]
    named += [f"/books/{ids['book']}", f"/frames/{ids['frame']}", f"/reports/{gallery.reports['feedback']}"]
    named += ["/jobs", "/ledger", "/experiments", "/jobs/new/qualification", f"/frames/{ids['frame']}/amend"]
    sign_in(tab, gallery.validator, "/jobs")
    tab.set_viewport_size({"width": 390, "height": 800})
    for path in [*named, "/books", "/docs"]:
        assert tab.goto(path).ok
        assert path not in named or MARKUP in tab.inner_text("main")
        assert tab.locator("b", has_text=re.compile("^x$")).count() == 0
        assert tab.evaluate("document.documentElement.scrollWidth") == 390, path
    tab.get_by_role("button", name="Menu").click()
    tab.get_by_role("button", name="Sign out").click()
    tab.goto("/policies")
    expect(tab.get_by_label("Token")).to_be_visible()


def test_two_challengers_side_by_side(gallery, tab):
    sign_in(tab, gallery.developer, "/policies")
    for name in (MARKUP, FORMULA):
        tab.get_by_label(f"Compare {name}").check()
    tab.get_by_role("button", name="Compare two").click()
    expect(tab.locator(".pair .badge")).to_have_text(["Held", "Eligible"])
    expect(tab.locator(".legend").first).to_contain_text(f"A: {FORMULA} B: {MARKUP}")


def test_a_validator_opens_the_detail_by_a_recorded_click(gallery, tab):
    before = detail_reads(gallery)
    sign_in(tab, gallery.validator, f"/reports/{gallery.reports['evaluation']}")
    assert detail_reads(gallery) == before
    tab.get_by_role("button", name="Open the detail").click()
    expect(tab.locator("main")).to_contain_text(HIDDEN_SLICE)
    assert detail_reads(gallery) == before + 1
    tab.goto(f"/frames/{gallery.ids['frame']}")
    tab.get_by_role("button", name="Open the outcomes").click()
    expect(tab.locator("main")).to_contain_text(HIDDEN_SLICE)


def test_progress_moves_by_itself_and_ends_in_the_report(gallery, tab):
    job = gallery.developer.add("sweeps", TINY_SWEEP | {"seed": 2})["report_id"]
    sign_in(tab, gallery.developer, f"/reports/{job}")
    expect(tab.locator("#live")).to_contain_text("0 of 3 steps")
    gallery.service.runner.step()
    expect(tab.locator("#live")).to_contain_text("1 of 3 steps")
    gallery.service.work()
    expect(tab.locator("h1")).to_have_text("No severity is certified")


@pytest.mark.slow
@pytest.mark.parametrize("route", [route for route in page_routes() if route.startswith("GET")])
def test_every_page_passes_axe_fits_a_phone_and_works_by_keyboard(gallery, admin, route):
    ids = {f"{name}_id": gallery.ids[name] for name in ("book", "frame", "experiment")}
    ids |= {"policy_id": gallery.ids["evaluation"], "report_id": gallery.reports["evaluation"]}
    ids |= {"standard": gallery.validator.get("/v1/standards/holdout").json()["id"]}
    ids |= {"monitor_id": gallery.validator.get("/v1/monitors").json()[0]["id"]}
    ids |= {"token_id": gallery.service.user("admin").get("/v1/tokens").json()[0]["id"]}
    path = route.split()[1]
    if path.endswith("/promote"):  # that policy is live already
        ids["policy_id"] = gallery.ids["held"]
    if not re.search(r"\.\w+$|/sign-in/", path):  # files, and the way to a provider
        query = "?standard=holdout" * ("{policy_id}/" in path)
        assert admin.goto(path.format_map(ids) + query).ok
        check_page(admin, re.sub(r"\W+", "-", path).strip("-") or "home")


@pytest.mark.slow
@pytest.mark.parametrize("kind", KINDS)
def test_every_report_passes_axe_and_is_legible_on_a_phone_and_on_paper(gallery, admin, kind):
    admin.goto(f"/reports/{gallery.reports[kind]}")
    check_page(admin, f"report-{kind}")
    admin.emulate_media(media="print")
    admin.set_viewport_size({"width": 680, "height": 1000})  # A4 within its margins
    on_paper = cut_off(admin), smallest_text(admin) >= 12
    admin.emulate_media(media="screen")
    admin.set_viewport_size(DESK)
    assert on_paper == ([], True)


def test_a_saved_page_is_styled_offline_and_prints(gallery, browser, tmp_path):
    saved = tmp_path / "report.html"
    saved.write_bytes(gallery.page("qualification").content)
    with watched_tab(browser, tmp_path.as_uri()) as tab:
        tab.goto(saved.as_uri())
        expect(tab.locator("h1")).to_have_css("color", "rgb(7, 95, 150)")
        expect(tab.get_by_role("img", name="Calibration error on declines: flat")).to_be_visible()
        assert 2 <= len(re.findall(rb"/Type /Page\b", tab.pdf(format="A4"))) <= 8
