"""A form gives back the spec that it was filled from."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cldd_core.books.spec import BookSpec, TableOptions
from cldd_core.books.surveying import survey
from cldd_core.books.table import from_frame, read_table
from cldd_core.frames.manifest import Manifest
from cldd_core.frontier.spec import Sweep
from cldd_core.gate.reasons import REASONS
from cldd_core.gate.standard import Standard
from cldd_core.policies.spec import Policy
from cldd_core.spec import Spec
from cldd_core.studies.spec import Feedback, Maturity, Surface
from cldd_service.web import plain
from cldd_service.web.forms import labels
from cldd_service.web.forms.derive import Deriving
from cldd_service.web.forms.fields import Entered, Label, Number
from cldd_service.web.forms.points import PointsTable
from cldd_service.web.links import Links
from tests.support.gallery import MANIFEST, scorecard_policy
from tests.support.holdout import loans

CATEGORIES = {"column": "a, b", "values": {"x,y": 1.5, "rest": -2}, "missing": 0, "other": 3}
HYPOTHESIS = {
    "name": "h",
    "figure": "f",
    "plus": {"arm": "frozen"},
    "minus": {"severity": 1},
    "direction": "negative",
}
SPECS = [
    *(
        Policy.parse({"name": kind, "recipe": {"learner": {"kind": kind}}})
        for kind in ("xgboost", "lightgbm")
    ),
    *(
        Sweep.parse({"recipe": {"learner": {"kind": kind}}})
        for kind in ("random-forest", "scorecard", "logistic")
    ),
    Policy.parse(scorecard_policy("card", "book_1", 0.07)),
    Policy.parse({"name": "c", "checkpoint": {"kind": "scorecard", "characteristics": [CATEGORIES]}}),
    Sweep.parse(
        {
            "compare": [{"kind": "anchor", "rate": 0.07}],
            "worlds": [{"kind": "flat", "incumbent": {"kind": "cutoff"}}],
        }
    ),
    Standard.parse({"name": "s", "frontier": {}, "holdout": {"series": "x", "min_auc": 0.7}, "sign_offs": 2}),
    Manifest.parse(
        MANIFEST | {"period": {"start": "2020-01-01"}, "eligibility": [{"column": "a", "min": 1}]}
    ),
    BookSpec(outcome="status", bad=["Late, 90+"], decimal="comma"),
    Feedback.parse({"hypotheses": [HYPOTHESIS], "arms": ["frozen"]}),
    Surface(gap_severities=()),
    Maturity(),
]


@pytest.mark.parametrize("spec", SPECS, ids=lambda spec: type(spec).__name__)
def test_a_form_gives_back_its_spec(spec):
    form, entered = Deriving({"characteristics": PointsTable}).group(type(spec)), Entered()
    form.write(spec.model_dump(mode="json"), "", entered)
    assert type(spec).parse(form.read("", entered)).model_dump_json() == spec.model_dump_json()
    assert entered.errors == {}


@given(st.just(0.0) | st.floats(1e-200, 1e200), st.booleans())
def test_a_number_comes_back_to_the_last_digit(value, percent):
    field = Number(label=Label("", percent=percent))
    assert float(field.parse(field.spell(value))) == value


def test_every_label_is_of_a_field_that_exists():
    def descendants(spec):
        return [spec, *(each for child in spec.__subclasses__() for each in descendants(child))]

    specs = descendants(Spec)
    for name, written in labels.SPECS.items():
        keys = {key for spec in specs if spec.__name__ == name for key in spec.model_fields}
        assert written.keys() <= keys, name
    assert labels.KINDS.keys() <= {spec.__name__ for spec in specs}


def test_every_named_hold_has_its_own_plain_words():
    assert len({plain.hold(code) for code in REASONS}) == len(REASONS)


def test_a_message_gets_names_and_page_words_and_stays_text():
    known, hidden = "book_" + "a" * 24, "book_" + "b" * 24
    links = Links("/at", {known: "<i>Spring</i>"}.get)
    assert links.say(
        f"<b> {known}, {hidden}: run `cldd qualify`, list it under `drop`, or `<x>`.", {"drop": "Leave out"}
    ) == (
        f'&lt;b&gt; <a href="/at/books/{known}">&lt;i&gt;Spring&lt;/i&gt;</a>, {hidden}: '
        "run “Qualify”, list it under “Leave out”, or <code>&lt;x&gt;</code>."
    )


def test_only_columns_whose_values_fit_are_suggested():
    table = loans(rows=200).assign(loan="same", marital_status="single", amount="unknown", approved="yes")
    found = survey(
        from_frame(table[["marital_status", *table.columns.drop("marital_status")]], TableOptions())
    )
    assert found.roles == {
        "outcome": "status",
        "funded": "approved",
        "entity": "customer",
        "decided_at": "issued",
    }
    assert found.column("status").reads_as == {"bad": ["Charged Off"], "good": ["Fully Paid"]}
    assert found.column("income").values == []


@pytest.mark.parametrize(
    ("file", "outcome", "bad"),
    [("hmeq.csv", "BAD", "1"), ("lending-club-export.csv", "loan_status", "Charged Off")],
)
def test_a_real_files_outcome_is_suggested(real_data, file, outcome, bad):
    found = survey(read_table(real_data / file))
    assert found.roles["outcome"] == outcome
    assert bad in found.column(outcome).reads_as["bad"]
