"""No developer or gate token learns a protected label or a slice's figure, by any route."""

import json
import re
from contextlib import closing
from itertools import product

import numpy as np

from cldd_core.settings import Settings
from tests.support.holdout import Bank, as_file, loans, manifest, ok
from tests.support.service import InProcessService

SECRET_SLICE = "zzsecretcohort"
FIGURE_KEYS = re.compile(r'"(upper|jeffreys_p|worst_case|salt|effective_n|blobs|early_defaults)"')


def protected_loans(prefix):
    """Its outcomes are spelled, and its slices named, as nothing else in the service is."""
    table = loans(prefix).assign(cohort=lambda t: np.where(t.index % 3, "usual", SECRET_SLICE))
    return table.assign(status=table.status.str.upper().mask(table.index == 5, "ZZDISPUTED"))


def test_no_route_gives_a_team_a_label_or_a_slice_figure(service):
    bank = Bank(service)
    options = {"criteria": {"max_risk": 0.05, "slices": [{"column": "cohort"}]}, "looks": 3}
    frame = bank.frame(protected_loans("f"), **options)
    young = bank.frame(protected_loans("g"), series="young", as_of="2020-04-15", **options)
    held, passed = bank.policy(accept_at_or_below=1), bank.policy()
    verdicts = [bank.evaluate(held, frame), bank.evaluate(passed, frame)]
    verdicts.append(bank.evaluate(passed, young, by=bank.validator, provisional=True))
    promotion = ok(bank.promote(passed))["id"]
    ok(bank.labels(young, protected_loans("g"), as_of="2020-05-01"))

    details = [bank.detail(verdict) for verdict in verdicts]
    figures = set(
        re.findall(
            r"\d\.\d{6}(?=\d{6})", json.dumps([[d["slices"], d["risk"], d["battery"]] for d in details])
        )
    )
    figures -= {"0.016666"}  # alpha over three looks
    entries = ok(bank.validator.get("/v1/ledger"))["entries"]
    unkeyed = {blob[7:] for entry in entries for blob in entry["facts"].get("labels", {}).get("blobs", [])}
    secrets = {SECRET_SLICE, "CHARGED OFF", "FULLY PAID", "ZZDISPUTED", *figures, *unkeyed}

    def leaks(text):
        return [secret for secret in secrets if secret in text] + FIGURE_KEYS.findall(text)

    for path in (
        f"reports/{verdicts[0]['id']}/detail",
        f"frames/{frame}",
        f"promotions/{promotion}/packet",
        "ledger",
    ):
        assert leaks(bank.validator.get(f"/v1/{path}").text), "a validator's view must trip this check"

    values = {
        "frame_id": [frame, young],
        "report_id": [verdict["id"] for verdict in verdicts],
        "policy_id": [held, passed],
        "policy": [held, passed],
        "promotion_id": [promotion],
        "book_id": [bank.training, frame],
        "standard": ["cards"],
        "name": ["cards"],
    }
    scores_policy = bank.policy({"kind": "scores", "digest": "sha256:" + "a" * 64})
    bodies = {
        "/v1/evaluations": [
            *(
                {"policy_id": p, "frame_id": f, "provisional": early}
                for p, f, early in product([held], [frame, young], [0, 1])
            ),
            *(
                {"policy_id": scores_policy, "frame_id": frame, "scores": {scores_policy: f"sha256:{b}"}}
                for b in unkeyed
            ),
        ],
        "/v1/promotions": [{"policy_id": held, "standard": "cards", "incumbent_id": passed}],
        "/v1/thresholds": [{"policy_id": passed, "book_id": frame, "max_risk": 0.05}],
        "/v1/sweeps": [{"worlds": [{"kind": "book", "book_id": frame}]}],
    }
    answered = set()
    for user in (bank.developer, bank.pipeline):
        for template, methods in service.app.openapi()["paths"].items():
            for method, operation in methods.items():
                needed = [p for p in operation.get("parameters", []) if p.get("required")]
                for chosen in product(*(values.get(p["name"], ["unknown"]) for p in needed)):
                    given = {p["name"]: value for p, value in zip(needed, chosen, strict=True)}
                    query = {p["name"]: given[p["name"]] for p in needed if p["in"] == "query"}
                    for body in bodies.get(template, [{}]) if method == "post" else [None]:
                        response = user.request(method, template.format(**given), params=query, json=body)
                        assert response.status_code < 500, (method, template)
                        found = leaks(response.text + str(response.headers))
                        # A refusal may repeat a digest that the request itself gave.
                        echoed = leaks(json.dumps(body)) if response.status_code == 404 else []
                        assert found == echoed, (method, template)
                        answered |= {template} if response.is_success else set()
    assert {
        "/v1/frames/{frame_id}/features.csv",
        "/v1/reports/{report_id}/rows.csv",
        "/v1/ledger",
    } <= answered


def test_what_a_team_sees_is_the_same_whatever_the_labels(service, tmp_path):
    """Two frames that differ in their outcomes alone, and in the order of their files."""
    views, series = [], "cards"
    other = InProcessService(Settings(home=tmp_path / "other", database_url=None, broker_url=None))
    for each, table in ((service, loans().sort_values("status")), (other, loans(south_rate=0.5)[::-1])):
        bank = Bank(each)
        policy, frame = bank.policy(accept_at_or_below=1), bank.frame(table, looks=2)
        report = f"reports/{bank.evaluate(policy, frame)['id']}"
        paths = [
            f"frames/{frame}",
            f"frames/{frame}/features.csv",
            report,
            f"{report}/rows.csv",
            f"frames/{frame}/ledger",
        ]
        seen = "".join(bank.developer.get(f"/v1/{path}").text for path in paths)
        seen += json.dumps(bank.developer.gate(policy, series))
        opaque = r'sha256:\w+|(frame|report|token)_\w+|"seq":\d+|\d{4}-\d\d-\d\dT[\d:.]+Z'
        views.append(re.sub(opaque, "", seen))
    other.close()
    assert views[0] == views[1]


def test_a_frames_id_and_digests_confirm_no_guess(service, tmp_path):
    """Another installation, with the very same file, gets none of the same."""
    with closing(
        InProcessService(Settings(home=tmp_path / "other", database_url=None, broker_url=None))
    ) as other:
        form = {"data": {"manifest": json.dumps(manifest())}, "files": as_file(loans())}
        ours, theirs = (ok(each.user("validator").post("/v1/frames", **form)) for each in (service, other))
    assert all(ours[key] != theirs[key] for key in ("id", "digest", "label_snapshot"))
