"""Serving a form: showing it, keeping its input after an error, and handing a valid spec to a use case."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from fastapi import APIRouter, Request, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails, to_jsonable_python
from starlette.datastructures import UploadFile

from cldd_core.errors import CLDDError, Unauthenticated
from cldd_core.policies.checkpoint import MAX_ARTIFACT_BYTES
from cldd_core.records.job import Job
from cldd_core.registry import artifacts
from cldd_core.registry.access import Caller, Permission
from cldd_core.registry.names import Names
from cldd_core.render import words
from cldd_core.render.blocks import Section
from cldd_core.spec import invalid
from cldd_core.store.database import Database
from cldd_service.api.context import service_of
from cldd_service.api.uploads import MAX_UPLOAD_BYTES, read_apart
from cldd_service.web.forms import fields, pickers
from cldd_service.web.forms.derive import Control, Deriving
from cldd_service.web.forms.fields import Entered, Field, Group
from cldd_service.web.site import go_to, show

MOST_FIELDS, LONGEST_FIELD = 20_000, 8 * 2**20
MAX_TEXT_BYTES = 2**20


@dataclass(frozen=True)
class Visit:
    """A request for a form, or one that sends it."""

    request: Request
    db: Database
    caller: Caller
    entered: Entered = field(default_factory=Entered)
    problems: list[CLDDError] = field(default_factory=list)
    """What a preview found that would have the form refused."""

    @property
    def ids(self) -> Mapping[str, str]:
        return self.request.path_params

    @property
    def query(self) -> Mapping[str, str]:
        return self.request.query_params

    @property
    def pressed(self) -> str:
        """The button, if it was not the main one."""
        return self.entered.one("_do")

    def name(self, record_id: str) -> str:
        return Names(self.db, self.caller)(record_id) or record_id

    def read[Result](self, use_case: Callable[..., Result], *args: object) -> Result:
        """Call a use case that reads an upload, which is among `args`."""
        for upload in self.entered.files.values():
            upload.file.seek(0)  # one request may read it twice
        given = (arg.file if isinstance(arg, UploadFile) else arg for arg in args)
        return read_apart(service_of(self.request), use_case, self.caller, *given)

    def store_files(self) -> None:
        """Store the uploads that the spec names by their digests."""
        for upload in self.entered.by_digest.values():
            artifacts.add(self.db, self.caller, upload.file.read(MAX_ARTIFACT_BYTES + 1))


@dataclass(frozen=True)
class Form[Given: BaseModel]:
    title: str
    lead: str
    spec: type[Given]
    button: str
    act: Callable[[Given], Outcome]
    back: str
    """Where "Cancel" leads."""
    initial: Mapping[str, Any] = field(default_factory=dict)
    """Values other than the spec's defaults. The address's query overrides those at the top level."""
    warning: str = ""
    """What cannot be undone."""
    controls: Mapping[str, Control] = field(default_factory=dict)
    without: Collection[str] = ()
    follows: Mapping[str, str] = field(default_factory=dict)
    """Top-level fields that are drawn again when a select changes, with that select's name."""
    prepare: Callable[[dict[str, Any]], dict[str, Any]] = dict
    """Adds what the form does not ask for."""
    preview: Callable[[Given], Sequence[Section]] | None = None
    """What sending it would do. Such a form can be sent only after that has been shown."""
    previews_at_once: bool = False
    """For a form whose first values are likely to be right."""
    found: Section | None = None
    """What was found in the file that it is about."""
    carried: Mapping[str, str] = field(default_factory=dict)
    """Hidden values, which come back with it."""


type Outcome = str | Job | Response | Form[Any] | list[Section]
"""A path to go to, a job to follow, a page or a file, the next form, or an answer to show above this one."""
Builder = Callable[[Visit], Form[Any]]


def form_page(
    router: APIRouter, path: str, needs: Permission | None, *, uploads: bool = False
) -> Callable[[Builder], Builder]:
    """Serve at `path` the form that the decorated function builds for each visit."""

    def register(build: Builder) -> Builder:
        async def serve(request: Request) -> Response:
            visit = Visit(request, service_of(request).db, request.state.caller)
            if needs:  # before the body is read, so that a refused upload is never spooled
                visit.caller.require(needs)
            if request.method == "GET":
                return await run_in_threadpool(lambda: _Filling(visit, build(visit)).begin())
            async with request.form(max_fields=MOST_FIELDS, max_part_size=LONGEST_FIELD) as sent:
                for name, value in sent.multi_items():
                    if isinstance(value, str):
                        visit.entered.texts.setdefault(name, []).append(value.replace("\0", ""))
                    elif value.filename:
                        visit.entered.files[name] = value
                return await run_in_threadpool(lambda: _Filling(visit, build(visit)).carry_on())

        limit = MAX_UPLOAD_BYTES + LONGEST_FIELD if uploads else MAX_TEXT_BYTES
        router.api_route(path, methods=["GET", "POST"], name=build.__name__, max_body_size=limit)(serve)
        return build

    return register


class _Filling:
    def __init__(self, visit: Visit, form: Form[Any]) -> None:
        self.visit, self.form, self.entered = visit, form, visit.entered
        offered = {
            key: c for key, c in pickers.pickers(visit.db, visit.caller).items() if key not in form.controls
        }
        self.root: Group = Deriving({**form.controls, **offered}, form.without).group(form.spec)
        for key, followed in form.follows.items():
            self.root.fields[key].follows = followed

    def begin(self) -> Response:
        self.root.write(to_jsonable_python(self.form.initial), "", self.entered)
        for key, value in self.visit.query.items():
            if key in self.root.fields and self.root.fields[key].widget in ("line", "number", "select"):
                self.entered.texts[key] = [value]
        for name, part in self.root.walk("", self.entered):
            if isinstance(part, fields.Select) and part.required and len(part.options) == 1:
                self.entered.texts[name] = self.entered.every(name) or list(part.options)
        return self._send(previewing=True) if self.form.previews_at_once else self._show()

    def carry_on(self) -> Response:
        action, _, name = self.visit.pressed.partition(":")
        parts = dict(self.root.walk("", self.entered))
        if action == "add" and isinstance(rows := parts.get(name), fields.Rows):
            return self._show(focus=rows.add(name, self.entered))
        if action == "remove":
            name, _, number = name.rpartition(".")
            self.entered.texts[name] = [each for each in self.entered.every(name) if each != number]
        if action in ("add", "remove", "redraw"):
            return self._show(focus=name)
        return self._send(bool(self.form.preview) and (action == "check" or not self.entered.one("_checked")))

    def _send(self, previewing: bool) -> Response:
        if (given := self._valid()) is None:
            return self._show(422)
        try:
            if previewing and self.form.preview:
                sections = self.form.preview(given)
                for problem in self.visit.problems:
                    self._note(problem)
                self.entered.texts["_checked"] = [] if self.visit.problems else ["on"]
                return self._show(preview=sections)
            outcome = self.form.act(given)
        except Unauthenticated:
            raise
        except CLDDError as error:
            self._note(error)
            return self._show(error.status)
        if isinstance(outcome, Form):
            self.entered.texts.clear()
            return _Filling(self.visit, outcome).begin()
        if isinstance(outcome, list):
            return self._show(preview=outcome)
        if isinstance(outcome, Job):
            service_of(self.visit.request).wake_workers()
            return go_to(f"/reports/{outcome.report_id}")
        return go_to(outcome) if isinstance(outcome, str) else outcome

    def _note(self, error: CLDDError) -> None:
        name, _ = self.root.locate((error.field or "").split("."), "", self.entered)
        self.entered.errors[name] = words.sentences(self.entered.errors.get(name), error.detail, error.remedy)

    def _valid(self) -> Any:
        values = self.form.prepare(self.root.read("", self.entered))
        try:
            given = self.form.spec.model_validate(values)
        except ValidationError as refused:
            for error in refused.errors():
                name, part = self.root.locate(error["loc"], "", self.entered)
                if not self.entered.errs_within(name):
                    self.entered.errors[name] = _worded(error, part)
            return None
        return None if self.entered.errors else given

    def _show(self, status: int = 200, focus: str = "", preview: Sequence[Section] = ()) -> Response:
        parts = dict(self.root.walk("", self.entered))
        return show(
            self.visit.request,
            "form.html",
            status,
            form=self.form,
            top=self.root,
            entered=self.entered,
            parts_by_name=parts,
            labels={name.rpartition(".")[2]: part.label.text for name, part in reversed(parts.items())},
            followed=set(self.form.follows.values()),
            with_chosen=partial(pickers.with_chosen, names=Names(self.visit.db, self.visit.caller)),
            focus=focus,
            preview=preview,
        )


_LIMITS = {"ge": "at least", "gt": "more than", "le": "at most", "lt": "less than"}
_NEEDED = {"file": "Choose a file.", "select": "Choose one.", "ticks": "Tick at least one."}


def _worded(error: ErrorDetails, part: Field) -> str:
    context = error.get("ctx", {})
    if error["type"] == "missing" or (error["type"] == "too_short" and not error["input"]):
        return _NEEDED.get(part.widget, "Add at least one." if part.widget == "rows" else "Fill this in.")
    number = getattr(part, "item", part)
    if isinstance(number, fields.Number) and (limit := next(iter(context.keys() & _LIMITS), None)):
        return f"It must be {_LIMITS[limit]} {number.spell(context[limit])}{'%' * number.label.percent}."
    return invalid([error]).detail
