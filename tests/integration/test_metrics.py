from contextlib import closing

from prometheus_client.parser import text_string_to_metric_families

from tests.support.monitoring import RED_MONTH, add_monitor, send
from tests.support.service import TINY_SWEEP, InProcessService, User


def scrape(user):
    families = text_string_to_metric_families(user.get("/metrics").text)
    return {(s.name, *s.labels.values()): s.value for family in families for s in family.samples}


def test_metrics_count_jobs_and_requests_without_naming_anyone(any_service):
    developer, admin = any_service.user(team="secret-team"), any_service.user("admin")
    report_id = developer.add("sweeps", TINY_SWEEP)["report_id"]
    any_service.runner.step()
    developer.get(f"/v1/reports/{report_id}")
    developer.request("BREW", f"/{report_id}")

    during = scrape(admin)
    assert (during["cldd_jobs", "running"], during["cldd_units", "waiting"]) == (1, 2)
    assert during["cldd_http_requests_total", "GET", "/v1/reports/{report_id}", "202"] == 1
    assert during["cldd_http_requests_total", "other", "other", "404"] == 1
    assert during["cldd_oldest_running_job_seconds",] > 0
    any_service.work()
    after = scrape(admin)
    assert (after["cldd_jobs", "running"], after["cldd_jobs", "sealed"], after["cldd_units", "waiting"]) == (
        0,
        1,
        0,
    )
    assert not [private for private in (report_id, "secret-team") if private in admin.get("/metrics").text]


def test_a_gauge_counts_monitors_by_their_latest_status_until_they_are_retired(any_service):
    admin = any_service.user("admin")
    worse, steady = add_monitor(admin, name="worse"), add_monitor(admin, name="steady")
    for monitor, month in ((steady, 0), (worse, 0), (worse, RED_MONTH)):
        send(admin, monitor, month)
    now = scrape(admin)
    assert [now["cldd_monitors", status] for status in ("green", "amber", "red")] == [1, 0, 1]
    assert now["cldd_stalest_monitor_seconds",] > 0
    admin.add(f"monitors/{worse}/retire", {"reason": "Replaced."})
    assert scrape(admin)["cldd_monitors", "red"] == 0


def test_the_scrapers_token_opens_the_metrics_and_nothing_else(service):
    settings = service.settings.model_copy(update={"metrics_token": "sixteen-or-more-characters"})
    with closing(InProcessService(settings)) as scraped:
        scraper = User(scraped.http, settings.metrics_token)
        assert scrape(scraper)["cldd_database_up",] == 1
        assert scraper.get("/v1/jobs").status_code == 401
    assert User(service.http, settings.metrics_token).get("/metrics").status_code == 401
