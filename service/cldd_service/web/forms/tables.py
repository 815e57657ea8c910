"""Forms about a table. The first step reads the file, and the second offers what was found in it.

The service keeps nothing between the steps. The browser holds the file, and the form what was found.
"""

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from typing import Any

from fastapi import UploadFile
from pydantic import BaseModel, ValidationError

from cldd_core.books.spec import TableOptions
from cldd_core.books.survey_spec import Reading, Survey
from cldd_core.registry import surveys
from cldd_core.render import words
from cldd_core.render.blocks import Section, TableBlock
from cldd_service.web.forms.fields import Options
from cldd_service.web.forms.page import Form, Visit

_FOUND = "_found"
_OUTCOMES: tuple[Reading, ...] = ("bad", "good", "unresolved")


class TableUpload(TableOptions):
    file: UploadFile


def spec_of[Wanted: BaseModel](wanted: type[Wanted], given: BaseModel) -> Wanted:
    """A form's spec without the fields that only the form has."""
    return wanted.model_validate({key: value for key, value in given if key in wanted.model_fields})


def table_form(
    visit: Visit, title: str, lead: str, back: str, then: Callable[[Survey], Form[Any]]
) -> Form[Any]:
    def second(survey: Survey, **initial: object) -> Form[Any]:
        form = then(survey)
        return replace(
            form,
            initial={**form.initial, **initial},
            found=_found(survey),
            carried={_FOUND: survey.model_dump_json(exclude_defaults=True)},
        )

    def read(upload: TableUpload) -> Form[Any]:
        options = spec_of(TableOptions, upload)
        return second(visit.read(surveys.survey, upload.file, options), **options.model_dump())

    if visit.pressed != "restart":
        with suppress(ValidationError):
            return second(Survey.model_validate_json(visit.entered.one(_FOUND)))
    return Form(title, lead, TableUpload, "Read the file", read, back, without=["categorical"])


def about_columns(
    visit: Visit, survey: Survey, form: Form[Any], columns: Iterable[str], within: str = ""
) -> Form[Any]:
    """Offer the table's columns for these keys, and its outcome and decision columns' values.

    `within` is the key under which the spec keeps the columns' roles, if not at its top.
    """
    roles = survey.roles
    controls: dict[str, Options] = dict.fromkeys(
        [*columns, "categorical"], _offered(c.name for c in survey.columns)
    )
    initial: dict[str, Any] = {within: roles} if within else dict(roles)
    follows: dict[str, str] = {}
    decisions: tuple[Reading, ...] = ("funded_values",)
    for role, readings in (("outcome", _OUTCOMES), ("funded", decisions)):
        select = f"{within}.{role}" if within else role
        column = survey.column(visit.entered.one(select) if _is_second_step(visit) else roles.get(role))
        for reading in readings:
            follows[reading], initial[reading] = select, column.reads_as.get(reading, []) if column else []
            if column is None or column.values:  # otherwise there are too many to list, and they are typed
                controls[reading] = _offered(column.values if column else [])
            if visit.pressed == f"redraw:{select}":
                visit.entered.texts[reading] = initial[reading]
    return replace(
        form, controls={**controls, **form.controls}, initial={**initial, **form.initial}, follows=follows
    )


def _is_second_step(visit: Visit) -> bool:
    return bool(visit.entered.one(_FOUND)) and visit.pressed != "restart"


def _offered(values: Iterable[str]) -> Options:
    return {value: value for value in values}


def _found(survey: Survey) -> Section:
    rows = [[column.name, ", ".join(column.examples) or "all blank"] for column in survey.columns]
    title = f"The file has {words.plural(survey.rows, 'row')} and {words.plural(len(rows), 'column')}"
    return Section(title, "", [TableBlock("", "", ["Column", "Examples"], rows, labels=2)])
