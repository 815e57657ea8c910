"""One method for each thing that a user asks of the service."""

from collections.abc import Callable, Mapping
from datetime import date
from typing import TYPE_CHECKING, Any, Self, TypeVar
from urllib.parse import quote

from httpx2 import Response

from cldd_core.canonical import canonical_bytes
from cldd_core.client.estimators import recipe_from
from cldd_core.client.report import Report
from cldd_core.client.tables import Table, as_file, from_csv
from cldd_core.connection import Connection
from cldd_core.errors import BadInput
from cldd_core.specs import report
from cldd_core.specs.base import Spec
from cldd_core.specs.book import BookSpec
from cldd_core.specs.checkpoint import Artifact
from cldd_core.specs.evaluation import Verdict
from cldd_core.specs.evaluation_detail import Detail
from cldd_core.specs.frame import FramePreview, LabelUpdate, StoredFrame
from cldd_core.specs.frontier_report import QualificationReport, SweepReport
from cldd_core.specs.gate import GateAnswer
from cldd_core.specs.ledger import Verification
from cldd_core.specs.policy import StoredPolicy
from cldd_core.specs.promotion import Promotion
from cldd_core.specs.recipe import Recipe
from cldd_core.specs.standard import StoredStandard
from cldd_core.specs.stored_book import StoredBook
from cldd_core.specs.threshold import Sizing, ThresholdReport

if TYPE_CHECKING:
    import pandas as pd

Answer = TypeVar("Answer", bound=Spec)


class Client:
    """Keyword arguments are the keys of the matching spec. Errors are those of `cldd_core.errors`.

    Calls that start a job return at once, with a `Report` that waits when it is read.
    """

    def __init__(self, connection: Connection, on_close: Callable[[], object] | None = None) -> None:
        self.connection = connection
        self.close = on_close or connection.close

    @classmethod
    def at(cls, url: str, token: str) -> Self:
        return cls(Connection.to(url, token))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def add_book(self, table: Table, **options: Any) -> StoredBook:
        """Store a DataFrame or a file, with the options of `cldd book add`."""
        form = BookSpec.parse({name: _form_field(name, value) for name, value in options.items()})
        return _read(StoredBook, self._upload("/v1/books", table, form.model_dump(exclude_defaults=True)))

    def add_policy(self, name: str, recipe: Any = None, **spec: Any) -> StoredPolicy:
        """Freeze a policy. `recipe` is a `Recipe`, a mapping, or an estimator for `recipe_from`."""
        return _read(StoredPolicy, self._post("/v1/policies", name=name, recipe=_recipe(recipe), **spec))

    def add_standard(self, name: str, **spec: Any) -> StoredStandard:
        return _read(StoredStandard, self._post("/v1/standards", name=name, **spec))

    def sweep(self, recipe: Any = None, **spec: Any) -> Report[SweepReport]:
        return self._start(SweepReport, "/v1/sweeps", recipe=_recipe(recipe) or {}, **spec)

    def study(self, kind: str, **spec: Any) -> Report[report.Report]:
        recipe = {"recipe": _recipe(spec["recipe"])} if "recipe" in spec else {}
        return self._start(report.Report, "/v1/studies", kind=kind, **spec | recipe)

    def qualify(self, policy: StoredPolicy | str, standard: str) -> Report[QualificationReport]:
        return self._start(
            QualificationReport, "/v1/qualifications", policy_id=_id(policy), standard=standard
        )

    def check_envelope(self, sealed: Report[Spec] | str, batch: StoredBook | str) -> Report[report.Report]:
        """Whether a real batch of applicants and decisions lies inside a report's envelope."""
        report_id = self.report(_id(sealed)).wait().id
        return self._start(report.Report, "/v1/envelope-checks", report_id=report_id, book_id=_id(batch))

    def report(self, report_id: str) -> Report[report.Report]:
        return Report(self.connection, quote(report_id, safe=""), report.Report)

    def add_frame(self, table: Table, **manifest: Any) -> StoredFrame:
        return _read(StoredFrame, self._upload("/v1/frames", table, {"manifest": canonical_bytes(manifest)}))

    def preview_frame(self, table: Table, **manifest: Any) -> FramePreview:
        """How the loans would count and why, and what `add_frame` would refuse. Nothing is stored."""
        return _read(
            FramePreview, self._upload("/v1/frame-previews", table, {"manifest": canonical_bytes(manifest)})
        )

    def amend_frame(
        self, frame: StoredFrame | str, table: "Table | None" = None, **changes: Any
    ) -> StoredFrame:
        """Replace keys of the manifest. With `table`, the rows are frozen again under a new ID."""
        path, form = f"/v1/frames/{_id(frame)}/amendments", {"changes": canonical_bytes(changes).decode()}
        sent = self.connection.post(path, data=form) if table is None else self._upload(path, table, form)
        return _read(StoredFrame, sent)

    def frame(self, frame: StoredFrame | str) -> StoredFrame:
        return _read(StoredFrame, self.connection.get(f"/v1/frames/{_id(frame)}"))

    def frame_features(self, frame: StoredFrame | str) -> "pd.DataFrame":
        """The frame's features with no labels, indexed by its IDs. The ledger records the download."""
        return from_csv(self.connection.get(f"/v1/frames/{_id(frame)}/features.csv").content, ids_first=True)

    def add_labels(
        self, frame: StoredFrame | str, table: Table, as_of: date | str | None = None
    ) -> StoredFrame:
        form = LabelUpdate.parse({"as_of": as_of}).model_dump(mode="json", exclude_defaults=True)
        return _read(StoredFrame, self._upload(f"/v1/frames/{_id(frame)}/labels", table, form))

    def retire_frame(self, frame: StoredFrame | str, reason: str) -> StoredFrame:
        return _read(StoredFrame, self._post(f"/v1/frames/{_id(frame)}/retire", reason=reason))

    def add_artifact(self, content: Table) -> str:
        """Store an ONNX file, its sample or a table of scores, and return the digest that names it."""
        return _read(Artifact, self._upload("/v1/artifacts", content, {})).digest

    def evaluate(
        self, policy: StoredPolicy | str, frame: StoredFrame | str, scores: "Table | None" = None, **spec: Any
    ) -> Report[Verdict]:
        """Spend a look. `scores` has the frame's IDs, as a column or a named index, and `pd`."""
        files = {} if scores is None else {_id(policy): self.add_artifact(scores)}
        return self._start(
            Verdict, "/v1/evaluations", policy_id=_id(policy), frame_id=_id(frame), scores=files, **spec
        )

    def rejudge(self, evaluation: Report[Verdict] | str) -> Report[Verdict]:
        """Judge an evaluation of an earlier metric revision again, at no look. Its holds stand."""
        return self._start(Verdict, f"/v1/reports/{quote(_id(evaluation), safe='')}/rejudge")

    def detail(self, evaluation: Report[Verdict] | str) -> Detail:
        """An evaluation's figures, for validators."""
        return _read(
            Detail, self.connection.get(f"/v1/reports/{self.report(_id(evaluation)).wait().id}/detail")
        )

    def choose_threshold(
        self, policy: StoredPolicy | str, book: StoredBook | str, scores: "Table | None" = None, **spec: Any
    ) -> Report[ThresholdReport]:
        digest = None if scores is None else self.add_artifact(scores)
        return self._start(
            ThresholdReport, "/v1/thresholds", policy_id=_id(policy), book_id=_id(book), scores=digest, **spec
        )

    def plan(self, max_risk: float, **spec: Any) -> Sizing:
        """How many loans a holdout needs to show this limit."""
        return _read(Sizing, self._post("/v1/sizings", max_risk=max_risk, **spec))

    def gate(self, policy: StoredPolicy | str, standard: str) -> GateAnswer:
        return _read(GateAnswer, self.connection.get("/v1/gate", policy=_id(policy), standard=standard))

    def promote(
        self, policy: StoredPolicy | str, standard: str, incumbent: StoredPolicy | str | None = None
    ) -> Promotion:
        """Put an eligible policy live in place of `incumbent`. It is never sent twice."""
        request = {
            "policy_id": _id(policy),
            "standard": standard,
            "incumbent_id": incumbent and _id(incumbent),
        }
        return _read(Promotion, self.connection.post("/v1/promotions", json=request, repeatable=False))

    def roll_back(self, policy: StoredPolicy | str, standard: str, reason: str) -> Promotion:
        request = {"policy_id": _id(policy), "standard": standard, "reason": reason}
        return _read(Promotion, self.connection.post("/v1/rollbacks", json=request, repeatable=False))

    def verify(self) -> Verification:
        return _read(Verification, self.connection.get("/v1/verification"))

    def _post(self, path: str, /, **body: Any) -> Response:
        try:
            content = canonical_bytes(body)
        except ValueError as error:
            remedy = "Use finite numbers, text, lists and mappings."
            raise BadInput(f"The request cannot be written as JSON: {error}.", remedy=remedy) from None
        return self.connection.post(path, content=content, headers={"Content-Type": "application/json"})

    def _start(self, kind: type[Answer], path: str, /, **body: Any) -> Report[Answer]:
        return Report(self.connection, self._post(path, **body).json()["report_id"], kind)

    def _upload(self, path: str, table: Table, form: Mapping[str, object]) -> Response:
        with as_file(table) as file:
            return self.connection.post(path, data=form, files={"file": file})


def _read(kind: type[Answer], response: Response) -> Answer:
    """Fields that a later release of the service adds are passed over."""
    return kind.model_validate_json(response.content, extra="ignore")


def _id(resource: StoredBook | StoredFrame | StoredPolicy | Report[Spec] | str) -> str:
    return resource if isinstance(resource, str) else resource.id


def _recipe(given: Any) -> Any:
    return given if isinstance(given, Recipe | Mapping | None) else recipe_from(given)


def _form_field(name: str, value: Any) -> Any:
    """Let `bad=1` stand for `bad=["1"]`."""
    field = BookSpec.model_fields.get(name)
    if field is None or field.default != []:
        return value
    several = hasattr(value, "__iter__") and not isinstance(value, str)
    return [str(each) for each in (value if several else [value])]
