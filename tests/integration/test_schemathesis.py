"""Generated requests, valid and not: no answer is a 5xx, and each is as the OpenAPI document describes it."""

import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from schemathesis import GenerationMode, checks

CHECKS = [
    checks.not_a_server_error,
    checks.status_code_conformance,
    checks.content_type_conformance,
    checks.response_schema_conformance,
]


def fuzz(service, ids, examples):
    async def without_workers(scope, receive, send):
        if scope["type"] == "http":
            await service.app(scope, receive, send)
            return
        for event in ("startup", "shutdown"):
            await receive()
            await send({"type": f"lifespan.{event}.complete"})

    document = schemathesis.openapi.from_asgi("/openapi.json", without_workers)
    headers = {"Authorization": f"Bearer {service.user('admin').token}"}
    for found in document.get_all_operations():
        fuzz_operation(found.ok(), headers, ids | {"name": ids["standard"]}, examples)
    assert service.user("admin").get("/v1/verification").json()["ok"]


def fuzz_operation(operation, headers, ids, examples):
    # A random ID would only ever meet a 404, so half of the requests name something that is stored.
    stored = {
        parameter.name: ids[parameter.name]
        for parameter in operation.path_parameters
        if parameter.name in ids
    }
    cases = operation.as_strategy(GenerationMode.POSITIVE) | operation.as_strategy(GenerationMode.NEGATIVE)

    @settings(max_examples=examples, suppress_health_check=list(HealthCheck), phases=[Phase.generate])
    @given(cases, st.booleans())
    def send(case, at_random):
        if not at_random:
            case.path_parameters = {**(case.path_parameters or {}), **stored}
        case.call_and_validate(headers=headers, checks=CHECKS)

    send()


def test_a_few_requests_to_every_operation(used_service, history):
    fuzz(used_service, history.ids, examples=4)


@pytest.mark.slow
def test_many_requests_to_every_operation(any_used_service, history):
    fuzz(any_used_service, history.ids, examples=40)
