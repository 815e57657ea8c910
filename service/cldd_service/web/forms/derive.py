"""A spec's form, from its annotations and its labels."""

import inspect
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace
from datetime import date
from types import NoneType
from typing import Annotated, Any, Literal, TypeAliasType, Union, get_args, get_origin

from pydantic import BaseModel
from pydantic_core import to_jsonable_python
from starlette.datastructures import UploadFile

from cldd_service.web.forms import fields, labels
from cldd_service.web.forms.fields import Field, Label, Options

Control = Options | type[Field] | Callable[[], Options]
"""Values to choose from, perhaps fetched only if needed, or another kind of field."""


@dataclass(frozen=True)
class Deriving:
    """Both are keyed by the end of a field's path: `book_id`, or `columns.id`."""

    controls: Mapping[str, Control]
    without: Collection[str] = ()

    def group(self, spec: type[BaseModel], path: str = "", **common: Any) -> fields.Group:
        written = labels.of(spec)
        keys = [*(key for key in written if key in spec.model_fields), *spec.model_fields]
        parts = {}
        for key in dict.fromkeys(keys):
            info, here = spec.model_fields[key], f"{path}.{key}"
            is_tag = key == "kind" and len(get_args(info.annotation)) == 1
            if is_tag or any(here.endswith(f".{each}") for each in self.without):
                continue
            label = written.get(key) or labels.COMMON.get(key) or Label(key.replace("_", " ").capitalize())
            default = None if info.is_required() else info.get_default(call_default_factory=True)
            parts[key] = self.field(
                info.annotation,
                here,
                label=replace(
                    label,
                    hint=" ".join((info.description or "").split()) if label.hint is None else label.hint,
                    main=label.main or info.is_required(),
                ),
                required=info.is_required(),
                default=to_jsonable_python(default),
            )
        common.setdefault("label", Label(""))
        return fields.Group(fields=parts, **common)

    def field(self, annotation: Any, path: str, **common: Any) -> Field:
        types = alternatives(annotation)
        common["nullable"] = NoneType in types
        types = [each for each in types if each is not NoneType]
        control = next((c for key, c in self.controls.items() if path.endswith(f".{key}")), None)
        if isinstance(control, type):
            chosen: Field = control(**common)
            return chosen
        item = _item_of(types[0]) if len(types) == 1 else None
        if (options := control() if callable(control) else control) is None:
            options = _literals(alternatives(item) if item else types)
        if options is not None:
            return (fields.Ticks if item else fields.Select)(options=options, **common)
        if item:
            label = replace(common["label"], text=common["label"].item.capitalize(), hint="")
            each = self.field(item, path, label=label, required=True)
            if isinstance(each, fields.Group | fields.Choice):
                return fields.Rows(item=each, **common)
            nested = isinstance(each, fields.Structured | fields.Listed)
            return fields.Structured(**common) if nested else fields.Listed(item=each, **common)
        if all(isinstance(each, type) and issubclass(each, BaseModel) for each in types):
            return self._specs(types, path, **common)
        if {int, float} & set(types):
            return fields.Number(or_words=len(types) > 1, **common)
        if isinstance(types[0], type) and issubclass(types[0], UploadFile):
            return fields.File(**common)
        plain: dict[Any, type[Field]] = {bool: fields.Tick, date: fields.Day, str: Field}
        return plain.get(types[0], fields.Structured)(**common)

    def _specs(self, specs: list[type[BaseModel]], path: str, **common: Any) -> Field:
        if len(specs) == 1:
            return self.group(specs[0], path, **common)
        kinds = {}
        for spec in specs:
            (kind,) = get_args(spec.model_fields["kind"].annotation)
            about = inspect.cleandoc(spec.__doc__ or "").partition("\n\n")[0]
            label = labels.KINDS.get(spec.__name__) or Label(kind.replace("-", " ").capitalize())
            kinds[kind] = self.group(spec, f"{path}.{kind}", label=replace(label, hint=label.hint or about))
        return fields.Choice(kinds=kinds, **common)


def alternatives(annotation: Any) -> list[Any]:
    """The members of a union, without their constraints."""
    if isinstance(annotation, TypeAliasType):
        return alternatives(annotation.__value__)
    if get_origin(annotation) is Annotated:
        return alternatives(get_args(annotation)[0])
    if get_origin(annotation) is Union:
        return [each for member in get_args(annotation) for each in alternatives(member)]
    return [annotation]


def _item_of(annotation: Any) -> Any:
    origin, arguments = get_origin(annotation), get_args(annotation)
    return arguments[0] if origin is list or (origin is tuple and arguments[-1] is ...) else None


def _literals(types: list[Any]) -> Options | None:
    values = [value for each in types for value in get_args(each)]
    if all(get_origin(each) is Literal for each in types) and all(isinstance(each, str) for each in values):
        return {value: labels.OPTIONS.get(value, value.replace("-", " ").capitalize()) for value in values}
    return None
