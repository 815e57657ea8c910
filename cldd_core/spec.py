"""The base class and the field types that specs share."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    StringConstraints,
    ValidationError,
    ValidationInfo,
)

from cldd_core.errors import BadInput

# Control characters are refused: Postgres cannot store NUL, and a terminal would obey the rest.
PRINTABLE = r"^[^\x00-\x1f\x7f-\x9f]*$"


def _visible(text: str, reading: ValidationInfo) -> str:
    # Requests arrive as Python objects. Stored specs are read as JSON, and must open whatever they hold.
    if text.isspace() and reading.mode == "python":
        raise ValueError("It holds only spaces")
    return text


Cell = Annotated[str, StringConstraints(min_length=1, max_length=200, pattern=PRINTABLE)]
Name = Annotated[Cell, AfterValidator(_visible)]
Text = Annotated[
    str, StringConstraints(min_length=1, max_length=2000, pattern=PRINTABLE), AfterValidator(_visible)
]
Id = Annotated[str, StringConstraints(min_length=1, max_length=64, pattern=r"^[A-Za-z0-9_-]+$")]
Digest = Annotated[str, StringConstraints(pattern=r"^sha256:[0-9a-f]{64}$")]
Share = Annotated[float, Field(ge=0, le=1)]


def omitted_at(default: Any, **limits: Any) -> Any:
    """A field that is not written at its default, so that specs stored without it keep their IDs."""
    return Field(default, exclude_if=lambda value: value == default, **limits)


class Spec(BaseModel):
    """Immutable, with no unknown keys and no NaN."""

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        allow_inf_nan=False,
        use_attribute_docstrings=True,
        coerce_numbers_to_str=True,
    )

    @classmethod
    def parse(cls, data: object) -> Self:
        """Validate a user's input, raising `BadInput` that names the field at fault."""
        try:
            return cls.model_validate(data)
        except ValidationError as error:
            raise invalid(error.errors()) from None


def invalid(errors: Sequence[Mapping[str, Any]]) -> BadInput:
    """Word pydantic's errors for a user: the first in full, then the next few."""
    # A list whose only item is wrong would also be called too short.
    faulty = {tuple(e["loc"][:depth]) for e in errors for depth in range(len(e["loc"]))}
    first, *others = (e for e in errors if e["type"] != "too_short" or tuple(e["loc"]) not in faulty)
    detail = " ".join([_explain(first), *(f"Also {_path(e)}: {_explain(e)}" for e in others[:3])])
    remedies = {
        "missing": "Add it.",
        "union_tag_not_found": "Add it.",
        "extra_forbidden": "Remove it, or correct its spelling.",
    }
    remedy = remedies.get(first["type"], "Correct the value and send it again.")
    return BadInput(detail, field=_path(first) or None, remedy=remedy, code="invalid-spec")


def _path(error: Mapping[str, Any]) -> str:
    return ".".join(str(part) for part in error["loc"])


def _explain(error: Mapping[str, Any]) -> str:
    if error["type"] == "extra_forbidden":
        return "No such key."
    if error["type"] == "union_tag_not_found":
        return "The key `kind` is missing."
    message = str(error["msg"]).removeprefix("Value error, ").rstrip(".")
    if error["type"] == "union_tag_invalid":
        message = f"The kind {error['ctx']['tag']!r:.80} is not one of {error['ctx']['expected_tags']}"
    if error.get("ctx", {}).get("pattern") == PRINTABLE:
        message = "Text may not hold control characters"
    received = error.get("input")
    shown = f" (received {received!r:.80})" if isinstance(received, str | int | float) else ""
    return f"{message}{shown}."
