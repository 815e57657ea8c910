"""Forms with no script, and one short way through them by keyboard alone."""

import pytest
from playwright.sync_api import expect

from cldd_core.canonical import digest
from cldd_core.frontier.spec import Sweep
from cldd_core.gate.standard import Standard
from tests.support.browser import behind_proxy, check_page, chromium, listening, watched_tab
from tests.support.holdout import as_file, loans, ok
from tests.support.onnx_models import model as onnx_model
from tests.support.onnx_models import node
from tests.support.service import SOUND, quick_standard
from tests.support.synthetic import add_book
from tests.support.web import form_of, signed_in, text_of


def test_a_form_left_at_its_defaults_sends_the_apis_own(service):
    admin = service.user("admin")
    visitor = signed_in(service, admin)
    visitor.post("/jobs/new/sweep", data=form_of(visitor.get("/jobs/new/sweep")))
    assert [job["report_id"] for job in ok(admin.get("/v1/jobs"))] == [admin.add("sweeps", {})["report_id"]]
    assert admin.add("sweeps", Sweep().model_dump(mode="json"))["report_id"] in visitor.get("/jobs").text
    visitor.post("/standards/new", data=form_of(visitor.get("/standards/new")) | {"name": "plain"})
    assert admin.add("standards", Standard.parse({"name": "plain", "frontier": {}}).model_dump(mode="json"))


def test_a_book_is_confirmed_from_what_was_found_and_is_the_one_that_the_api_makes(service):
    user, table = service.user(), loans(rows=300)
    visitor, file = signed_in(service, user), {"file": ("Spring.csv", as_file(table)["file"])}
    found = visitor.post("/books/new", files=file)
    assert f"Defaults {(table.status == 'Charged Off').sum()} " in text_of(found)
    form = form_of(found)
    assert (form["outcome"], form["bad"], form["id"], form["name"]) == (
        ["status"],
        ["Charged Off"],
        ["loan"],
        ["Spring"],
    )
    assert ok(user.get("/v1/books")) == []
    refused = visitor.post("/books/new", data=form | {"weight": "region", "name": "Kept"}, files=file)
    assert (refused.status_code, form_of(refused)["name"]) == (422, ["Kept"])
    assert "Choose a file." in text_of(visitor.post("/books/new", data=form))
    added = visitor.post("/books/new", data=form, files=file)
    meaning = {key: form[key] for key in ("outcome", "bad", "good", "id", "entity", "decided_at")}
    assert added.url.path == f"/books/{ok(user.post('/v1/books', data=meaning, files=file))['id']}"


def test_a_holdouts_check_points_at_the_tick_that_confirms_what_it_doubts(service):
    validator = service.user("validator")
    visitor, file = signed_in(service, validator), {"file": ("loans.csv", as_file(loans())["file"])}
    form = form_of(visitor.post("/frames/new", files=file)) | {"series": "cards", "features": "income"}
    form |= {"criteria.max_risk": "5", "as_of": "2021-12-31", "outcome_window_days": "12"}
    doubted = visitor.post("/frames/new", data=form, files=file)
    assert "If it is right, set “Confirm the performance window”" in text_of(doubted)
    assert "Freeze this holdout" not in doubted.text
    checked = visitor.post("/frames/new", data=form | {"confirm_outcome_window": "on"}, files=file)
    assert ok(validator.get("/v1/frames")) == []
    visitor.post("/frames/new", data=form_of(checked), files=file)
    assert ok(validator.get("/v1/frames"))[0]["manifest"]["criteria"]["max_risk"] == 0.05


@pytest.mark.slow
def test_an_onnx_model_is_uploaded_with_its_policy_and_a_copy_keeps_it(service):
    user = service.user()
    visitor, model = signed_in(service, user), onnx_model([node("Identity", ["x"], ["out"])])
    scored = b"income,pd\n0.125,0.125\n0.25,0.25\n"
    files = {"checkpoint.onnx.digest": ("m.onnx", model), "checkpoint.onnx.sample_digest": ("s.csv", scored)}
    form = form_of(visitor.get("/policies/new")) | {"name": "net", "checkpoint": "onnx"}
    added = visitor.post("/policies/new", data=form | {"checkpoint.onnx.inputs": "income"}, files=files)
    copying = f"/policies/new?like={added.url.path.rpartition('/')[2]}"
    assert "net (copy)" in visitor.post(copying, data=form_of(visitor.get(copying))).text
    assert [each["checkpoint"]["digest"] for each in ok(user.get("/v1/policies"))] == [digest(model)] * 2


@pytest.mark.parametrize(
    ("entered", "said"),
    [
        ({"replicates": "many"}, "Simulations : Write a number"),
        ({"replicates": "1e999999"}, "Simulations : Write a number"),
        ({"replicates": "0"}, "Simulations : It must be at least 1."),
        ({"approval_rate": "nan"}, "Write a number"),
        ({"severities": "0, 7"}, "Severities : It must be at most 1."),
        ({"worlds": []}, "Populations : Add at least one."),
        ({"worlds.0": "book"}, "Book : Choose one."),
        ({"worlds.0": "<b>"}, "Population :"),
        ({"worlds.0": "book", "worlds.0.book.book_id": "book_0"}, "There is no book book_0."),
        ({"recipe.learner.sklearn-gbm.params.monotonic_cst": "a: &x [1]\nb: *x"}, "no YAML anchors"),
        ({"recipe.learner.sklearn-gbm.params.monotonic_cst": "{"}, "Write it as"),
    ],
)
def test_bad_input_is_named_beside_its_field_and_starts_nothing(service, entered, said):
    user = service.user()
    visitor = signed_in(service, user)
    answer = visitor.post(
        "/jobs/new/sweep", data=form_of(visitor.get("/jobs/new/sweep")) | {"seed": "7"} | entered
    )
    assert answer.status_code in (404, 422)
    assert said in text_of(answer)
    assert form_of(answer)["seed"] == ["7"]
    assert ok(user.get("/v1/jobs")) == []


@pytest.mark.slow
def test_a_promotion_does_not_replace_a_champion_that_its_page_did_not_name(service):
    developer, validator = service.user(), service.user("validator", "risk")
    validator.add("standards", quick_standard())
    first, second = (developer.qualify(SOUND, name=name)[0] for name in ("first", "second"))
    service.work()
    visitor, page = signed_in(service, validator), f"/policies/{second}/promote?standard=quick"
    form = form_of(visitor.get(page))
    validator.add("promotions", {"policy_id": first, "standard": "quick"})
    refused = visitor.post(page, data=form)
    assert (refused.status_code, "It replaces “first”" in text_of(refused)) == (409, True)
    assert visitor.post(page, data=form_of(refused)).url.path == "/releases"


def test_only_a_books_own_team_and_those_it_is_shared_with_can_qualify_on_it(any_service):
    owner, rival, validator = (
        any_service.user(),
        any_service.user(team="loans"),
        any_service.user("validator", "risk"),
    )
    book, reference = add_book(owner, count=1000), add_book(validator, count=1000)
    for name, named in (("owned", book), ("reference", reference)):
        validator.add("standards", quick_standard(name, worlds=[{"kind": "book", "book_id": named}]))
    policy, refused = rival.qualify(SOUND, "owned")
    assert (refused.status_code, refused.json()["code"]) == (403, "book-not-shared")
    assert (
        validator.post("/v1/qualifications", json={"policy_id": policy, "standard": "owned"}).status_code
        == 403
    )
    assert ok(rival.get("/v1/jobs")) == []
    assert (
        owner.qualify(SOUND, "owned")[1].status_code
        == rival.qualify(SOUND, "reference")[1].status_code
        == 202
    )

    sharing = f"/books/{book}/sharing"
    assert signed_in(any_service, rival).post(sharing, data={"teams": "loans"}).status_code == 404
    signed_in(any_service, validator).post(sharing, data={"teams": "loans"})
    assert rival.qualify(SOUND, "owned")[1].status_code == 202
    assert rival.get(f"/v1/books/{book}").status_code == 404
    assert any_service.user(team="third").qualify(SOUND, "owned")[1].status_code == 403
    signed_in(any_service, owner).post(sharing, data={"teams": ""})
    assert rival.qualify(SOUND | {"calibration": "sigmoid"}, "owned")[1].status_code == 403


def test_from_an_empty_service_to_a_verdict_by_keyboard_under_a_sub_path(service):
    def press(name):
        for _ in range(60):
            tab.keyboard.press("Tab")
            if tab.evaluate("document.activeElement.innerText") == name:
                return tab.keyboard.press("Enter")
        raise AssertionError(f"Tab does not reach {name}")

    user = service.user()
    served = listening(behind_proxy(service.app, "/cldd"))
    with chromium() as browser, served as home, watched_tab(browser, home) as tab:
        tab.request.post("/cldd/sign-in", form={"token": user.token})
        tab.goto("/cldd/")
        main = tab.locator("main")
        for button, then in (("Use an example", "Example lender"), ("Describe your model", "Add a policy")):
            press(button)
            expect(main).to_contain_text(then)
        press("Freeze this policy")
        expect(main.get_by_role("alert")).to_be_focused()
        press("Name")
        tab.keyboard.press("Tab")
        tab.keyboard.type("Typed")
        check_page(tab, "policy-with-an-error")
        for button, then in (
            ("Freeze this policy", "It has not been tested"),
            ("Get a provisional verdict", "never counts at the gate"),
            ("Get the verdict", "Running"),
        ):
            press(button)
            expect(main).to_contain_text(then)
        service.work()
        expect(main.locator("h1")).to_have_text("Provisional verdict: it would pass")
        expect(tab).to_have_title("Provisional test of Typed on Example lender · cldd")
