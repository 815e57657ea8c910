"""A form for every kind of job. One that has none here gets the form of its request's spec."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace
from pkgutil import resolve_name
from typing import Any

from fastapi import Request, Response
from pydantic import BaseModel, Field

from cldd_core import kinds
from cldd_core.errors import BadInput
from cldd_core.evaluations.spec import EvaluationRequest
from cldd_core.frames.manifest import Day
from cldd_core.frontier.spec import MILD_SEVERITY, Sweep
from cldd_core.records.job import Job
from cldd_core.registry import catalog, jobs, names, policies
from cldd_core.registry.access import Permission
from cldd_core.registry.catalog import Search
from cldd_core.registry.frames import status
from cldd_core.render import words
from cldd_core.spec import Digest, Id, Spec
from cldd_core.studies.spec import Fidelity
from cldd_core.worlds.spec import BookWorld
from cldd_service.api.context import Who
from cldd_service.web.forms.derive import alternatives
from cldd_service.web.forms.fields import FileByDigest
from cldd_service.web.forms.page import Form, Visit, form_page
from cldd_service.web.site import show, signed_in_router

PROVISIONAL_REPLICATES = 3
"""They only draw the curves. The verdict itself uses all the book's loans, once."""

router = signed_in_router()


@dataclass(frozen=True)
class Offer:
    group: str
    title: str
    lead: str
    button: str = "Start"
    warning: str = ""


_TEST, _PLAN, _STUDY = "Test a policy", "Choose a cutoff, and plan", "Look into a method"
OFFERS = {
    "provisional": Offer(
        _TEST,
        "Get a provisional verdict",
        "See how a recipe prices new approvals on your own book. It is free, and never counts at the gate.",
        "Get the verdict",
    ),
    "qualification": Offer(
        _TEST,
        "Qualify a recipe",
        "The stress test that counts at the gate, under a validator's standard.",
        "Qualify",
        "A new recipe spends one of your team's attempts under the standard, whatever the result.",
    ),
    "evaluation": Offer(
        _TEST,
        "Evaluate a model",
        "Judge a trained model and its cutoff on a blind holdout.",
        "Evaluate",
        "It spends one of the holdout's looks, which all teams share, whatever the result.",
    ),
    "forecast": Offer(_PLAN, "Forecast", "What approving more applicants would do to bad rate and profit."),
    "threshold": Offer(
        _PLAN, "Find a cutoff", "The loosest cutoff whose bad rate is shown to be within a limit."
    ),
    "readout": Offer(
        _PLAN, "Read out test lending", "Whether to expand, stop or continue. Look as often as you like."
    ),
    "sweep": Offer(_STUDY, "Sweep", "Stress a recipe, or compare reject inference methods. It is free."),
    "envelope-check": Offer(
        _STUDY, "Check real decisions", "Whether your approvals are like those that a recipe withstood."
    ),
    "counterfactual": Offer(
        _STUDY, "What-if study", "How well a model predicts the effect of changing one input."
    ),
    "feedback": Offer(
        _STUDY, "Feedback study", "What happens when a model is retrained on its own approvals."
    ),
    "surface": Offer(
        _STUDY, "Hidden risk study", "How a recipe fares as more of the risk lies outside its columns."
    ),
    "maturity": Offer(_STUDY, "Maturity study", "What a dashboard shows while outcomes are still arriving."),
    "fidelity": Offer(_STUDY, "Fidelity study", "Whether a simulated population resembles a book."),
}


class ProvisionalForm(Spec):
    policy_id: Id
    book_id: Id
    approval_rate: float | None = Field(None, ge=0.05, le=1)


class Candidate(Spec):
    policy_id: Id
    scores: Digest | None = None


class EvaluationForm(Candidate):
    frame_id: Id
    incumbent_id: Id | None = None
    incumbent_scores: Digest | None = None
    others: list[Candidate] = Field([], max_length=19)
    provisional: bool = False
    as_of: Day | None = None
    spend_look: bool = False


@router.get("/jobs/new")
def choose_job(request: Request, caller: Who) -> Response:
    caller.require(Permission.SUBMIT)
    groups: dict[str, dict[str, Offer]] = defaultdict(dict)
    for name, offer in OFFERS.items():
        groups[offer.group][name] = offer
    return show(request, "new_job.html", groups=groups)


def _form(name: str, spec: type[BaseModel], start: Callable[[Any], Job]) -> Form[Any]:
    offer, files = OFFERS[name], dict.fromkeys(("scores", "incumbent_scores"), FileByDigest)
    return Form(
        offer.title, offer.lead, spec, offer.button, start, "/jobs", warning=offer.warning, controls=files
    )


def _start(visit: Visit, asked: kinds.Request, request: Any) -> Job:
    visit.store_files()
    if asked.use_case:
        job: Job = resolve_name(asked.use_case)(visit.db, visit.caller, request)
        return job
    return jobs.explore(
        visit.db, visit.caller, getattr(request, "kind", asked.name), request, request.book_ids
    )


def _provisional(visit: Visit) -> Form[Any]:
    def start(given: ProvisionalForm) -> Job:
        policy = policies.get(visit.db, visit.caller, given.policy_id)
        if policy.recipe is None:
            raise BadInput(
                "It has no recipe.", field="policy_id", remedy="Make a copy that says how it is built."
            )
        sweep = Sweep(
            recipe=policy.recipe,
            worlds=(BookWorld(book_id=given.book_id),),
            severities=(0, MILD_SEVERITY),
            replicates=PROVISIONAL_REPLICATES,
            realistic_selection=True,
            approval_rate=given.approval_rate,
        )
        job = _start(visit, kinds.REQUESTS["sweep"], sweep)
        name = f"Provisional test of {policy.name} on {visit.name(given.book_id)}"
        names.give(visit.db, visit.caller, job.report_id, name)
        return job

    return _form("provisional", ProvisionalForm, start)


def _evaluation(visit: Visit) -> Form[Any]:
    def start(given: EvaluationForm) -> Job:
        scores = [(each.policy_id, each.scores) for each in (given, *given.others)]
        request = EvaluationRequest(
            **given.model_dump(include=EvaluationRequest.model_fields.keys() - {"scores"}),
            together_with=[each.policy_id for each in given.others],
            scores={
                key: file
                for key, file in [*scores, (given.incumbent_id, given.incumbent_scores)]
                if key and file
            },
        )
        return _start(visit, kinds.REQUESTS["evaluation"], request)

    series, counting = visit.query.get("series"), None
    if series:
        alike = catalog.records(visit.db, visit.caller, catalog.FRAMES, Search(q=series), 50, 0)
        frames = (status.get(visit.db, visit.caller, each.id) for each in alike)
        counting = next(
            (frame.id for frame in frames if frame.series == series and frame.counts_at_gate), None
        )
    return replace(
        _form("evaluation", EvaluationForm, start),
        initial={"frame_id": counting},
        without=[] if visit.caller.oversees else ["provisional", "as_of"],
    )


def _fidelity(visit: Visit) -> Form[Any]:
    def fitted_to_the_book(values: dict[str, Any]) -> dict[str, Any]:
        world = values.get("world", {})
        return (
            values | {"world": {"book_id": values.get("book_id"), **world}}
            if world.get("kind") == "fitted"
            else values
        )

    form = _form("fidelity", Fidelity, lambda given: _start(visit, kinds.REQUESTS["study"], given))
    return replace(
        form, initial={"world": {"kind": "fitted"}}, without=["fitted.book_id"], prepare=fitted_to_the_book
    )


def _specs(asked: kinds.Request) -> dict[str, type[BaseModel]]:
    specs = alternatives(resolve_name(asked.spec))
    return {spec.model_fields["kind"].default if len(specs) > 1 else asked.name: spec for spec in specs}


def _derived(name: str, spec: type[BaseModel], asked: kinds.Request) -> Callable[[Visit], Form[Any]]:
    OFFERS.setdefault(name, Offer("Other", words.kind(name), asked.summary))
    return lambda visit: _form(name, spec, lambda given: _start(visit, asked, given))


_FORMS = {
    name: _derived(name, spec, asked)
    for asked in kinds.REQUESTS.values()
    for name, spec in _specs(asked).items()
} | {"provisional": _provisional, "evaluation": _evaluation, "fidelity": _fidelity}

for name, build in _FORMS.items():
    form_page(router, f"/jobs/new/{name}", Permission.SUBMIT, uploads=True)(build)
