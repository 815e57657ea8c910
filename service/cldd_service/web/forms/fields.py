"""The parts of a form. Each writes a spec's value as a browser's text, and reads that text back.

A control's name is its dotted path, such as `recipe.learner.lightgbm.params.n_estimators`.
"""

import hashlib
import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal, InvalidOperation
from typing import Any, ClassVar

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError
from starlette.datastructures import UploadFile

Options = Mapping[str, str]
"""What a reader sees, by the value that is sent."""
Path = Sequence[str | int]

OMITTED: Any = object()
"""A blank, which leaves the spec its default."""
MOST_ROWS = 200


@dataclass(frozen=True)
class Label:
    text: str
    hint: str | None = None
    """None for the spec's own description."""
    main: bool = False
    """Shown at once. The rest wait under "More settings"."""
    percent: bool = False
    when: tuple[str, str] | None = None
    """It applies only while this sibling has this value."""
    item: str = "entry"
    """What one of a list is called."""


@dataclass
class Entered:
    """All that a form holds, and what is wrong with it."""

    texts: dict[str, list[str]] = field(default_factory=dict)
    files: dict[str, UploadFile] = field(default_factory=dict)
    errors: dict[str, str] = field(default_factory=dict)
    """By the control's name. The form as a whole is ""."""
    by_digest: dict[str, UploadFile] = field(default_factory=dict)
    """The files that the spec names by their digests."""

    def one(self, name: str) -> str:
        return next(iter(self.every(name)), "").strip()

    def every(self, name: str) -> list[str]:
        return self.texts.get(name, [])

    def errs_within(self, name: str) -> bool:
        return any(f"{each}.".startswith(f"{name}.") for each in self.errors)


@dataclass(kw_only=True)
class Field:
    label: Label
    required: bool = False
    nullable: bool = False
    default: Any = None
    follows: str = ""
    """The name of the select on whose value it depends."""

    widget: ClassVar[str] = "line"

    @property
    def blank(self) -> Any:
        return None if self.nullable else OMITTED

    def write(self, value: Any, name: str, into: Entered) -> None:
        into.texts[name] = [] if value is None else [self.spell(value)]

    def read(self, name: str, entered: Entered) -> Any:
        if not (text := entered.one(name)):
            return self.blank
        try:
            return self.parse(text)
        except ValueError as error:
            entered.errors[name] = str(error)
            return OMITTED

    def spell(self, value: Any) -> str:
        return str(value)

    def parse(self, text: str) -> Any:
        return text

    def locate(self, path: Path, name: str, entered: Entered) -> tuple[str, Field]:
        """The control that an error at `path` of the spec is about."""
        return name, self

    def walk(self, name: str, entered: Entered) -> Iterator[tuple[str, Field]]:
        yield name, self


class Day(Field):
    widget = "date"


class Prose(Field):
    widget = "area"

    def parse(self, text: str) -> str:
        return " ".join(text.split())


@dataclass(kw_only=True)
class Number(Field):
    or_words: bool = False
    """The spec also takes words here, such as `sqrt`."""

    widget = "number"

    def spell(self, value: Any) -> str:
        if isinstance(value, str):
            return value
        if self.or_words:  # 1 and 1.0 may then mean different things
            return repr(value)
        return f"{Decimal(repr(value)).scaleb(2 * self.label.percent).normalize():f}"

    def parse(self, text: str) -> Any:
        try:
            number = Decimal(text.removesuffix("%") if self.label.percent else text)
            if not number.is_finite() or abs(number.adjusted()) > 300:
                raise InvalidOperation
        except InvalidOperation:
            if self.or_words:
                return text
            raise ValueError("Write a number, with a point for decimals and no commas.") from None
        if self.label.percent:
            return float(number.scaleb(-2))
        return int(number) if text.lstrip("+-").isdigit() else float(number)


class Tick(Field):
    widget = "tick"

    def write(self, value: Any, name: str, into: Entered) -> None:
        into.texts[name] = ["on"] * bool(value)

    def read(self, name: str, entered: Entered) -> bool:
        return bool(entered.one(name))


@dataclass(kw_only=True)
class Select(Field):
    options: Options

    widget = "select"


@dataclass(kw_only=True)
class Ticks(Field):
    options: Options

    widget = "ticks"

    def write(self, value: Any, name: str, into: Entered) -> None:
        into.texts[name] = [str(each) for each in value or []]

    def read(self, name: str, entered: Entered) -> Any:
        return entered.every(name) or (None if self.nullable else [])


@dataclass(kw_only=True)
class Listed(Field):
    """Numbers with commas between them, or texts on a line each."""

    item: Field

    @property
    def widget(self) -> str:  # type: ignore[override]
        return "line" if isinstance(self.item, Number) else "area"

    @property
    def blank(self) -> Any:
        return None if self.nullable else []

    def spell(self, value: Any) -> str:
        return (", " if isinstance(self.item, Number) else "\n").join(map(self.item.spell, value))

    def parse(self, text: str) -> list[Any]:
        parts = text.replace(",", " ").split() if isinstance(self.item, Number) else text.splitlines()
        return [self.item.parse(part.strip()) for part in parts if part.strip()]


class Structured(Field):
    """YAML, for the few settings that no control fits."""

    widget = "code"

    def spell(self, value: Any) -> str:
        if isinstance(value, dict):
            return "\n".join(f"{json.dumps(key)}: {json.dumps(item)}" for key, item in value.items())
        return json.dumps(value) if value else ""

    def parse(self, text: str) -> Any:
        reader = YAML(typ="safe", pure=True)
        try:
            # A few aliases can stand for billions of values.
            if not any(getattr(event, "anchor", None) for event in reader.parse(text)):
                return json.loads(json.dumps(reader.load(text), default=str, allow_nan=False))
        except YAMLError, RecursionError, TypeError, ValueError:
            raise ValueError("Write it as `name: value`, one to a line.") from None
        raise ValueError("Write each value out, with no YAML anchors.")


class File(Field):
    widget = "file"

    def write(self, value: Any, name: str, into: Entered) -> None:
        into.texts[name] = []

    def read(self, name: str, entered: Entered) -> Any:
        return entered.files.get(name, self.blank)


class FileByDigest(Field):
    """A file that the spec names by its digest.

    A copy of a record keeps its digest until a file is chosen.
    """

    widget = "file"

    def read(self, name: str, entered: Entered) -> Any:
        if (upload := entered.files.get(name)) is None:
            return super().read(name, entered)
        digest = "sha256:" + hashlib.file_digest(upload.file, "sha256").hexdigest()  # type: ignore[call-overload]
        upload.file.seek(0)
        entered.by_digest[digest] = upload
        return digest


def joined(name: str, key: str) -> str:
    return f"{name}.{key}" if name else key


@dataclass(kw_only=True)
class Group(Field):
    """A spec's fields. One that may be null has a tick that turns it on."""

    fields: Mapping[str, Field]

    widget = "group"

    def write(self, value: Any, name: str, into: Entered) -> None:
        into.texts[name] = ["on"] * (value is not None)
        for key, part in self.fields.items():
            part.write((value or {}).get(key, part.default), joined(name, key), into)

    def read(self, name: str, entered: Entered) -> Any:
        if self.nullable and not entered.one(name):
            return None
        values = {
            key: part.read(joined(name, key), entered)
            for key, part in self.fields.items()
            if not (when := part.label.when) or entered.one(joined(name, when[0])) == when[1]
        }
        return {key: value for key, value in values.items() if value is not OMITTED}

    def locate(self, path: Path, name: str, entered: Entered) -> tuple[str, Field]:
        if path and (part := self.fields.get(str(path[0]))):
            return part.locate(path[1:], joined(name, str(path[0])), entered)
        return name, self

    def walk(self, name: str, entered: Entered) -> Iterator[tuple[str, Field]]:
        yield name, self
        for key, part in self.fields.items():
            yield from part.walk(joined(name, key), entered)


@dataclass(kw_only=True)
class Choice(Field):
    """One of several specs, told apart by `kind`. The form keeps what was entered for each."""

    kinds: Mapping[str, Group]

    widget = "choice"

    @property
    def options(self) -> Options:
        return {kind: group.label.text for kind, group in self.kinds.items()}

    def write(self, value: Any, name: str, into: Entered) -> None:
        chosen = value["kind"] if value else "" if self.nullable else next(iter(self.kinds))
        into.texts[name] = [chosen]
        for kind, group in self.kinds.items():
            group.write(value if kind == chosen else None, joined(name, kind), into)

    def read(self, name: str, entered: Entered) -> Any:
        if (kind := entered.one(name)) not in self.kinds:
            return self.blank
        return {"kind": kind, **self.kinds[kind].read(joined(name, kind), entered)}

    def locate(self, path: Path, name: str, entered: Entered) -> tuple[str, Field]:
        kind = entered.one(name)
        rest = path[1:] if path and path[0] == kind else path  # pydantic names the kind, and use cases do not
        if kind in self.kinds and rest and rest[0] in self.kinds[kind].fields:
            return self.kinds[kind].locate(rest, joined(name, kind), entered)
        return name, self

    def walk(self, name: str, entered: Entered) -> Iterator[tuple[str, Field]]:
        yield name, self
        for kind, group in self.kinds.items():
            yield from group.walk(joined(name, kind), entered)


@dataclass(kw_only=True)
class Rows(Field):
    """A list of specs. A row keeps its number when another is removed."""

    item: Field

    widget = "rows"

    def numbers(self, name: str, entered: Entered) -> list[str]:
        return [
            number for number in entered.every(name)[:MOST_ROWS] if number.isdecimal() and len(number) < 9
        ]

    def write(self, value: Any, name: str, into: Entered) -> None:
        into.texts[name] = []
        for item in value or []:
            self.add(name, into, item)

    def add(self, name: str, into: Entered, value: Any = None) -> str:
        """Returns the new row's name."""
        numbers = self.numbers(name, into)
        number = str(max(map(int, numbers), default=-1) + 1)
        into.texts[name] = [*numbers, number]
        self.item.write(value, joined(name, number), into)
        return joined(name, number)

    def read(self, name: str, entered: Entered) -> Any:
        rows = [self.item.read(joined(name, number), entered) for number in self.numbers(name, entered)]
        return [None if row is OMITTED else row for row in rows] or (None if self.nullable else [])

    def locate(self, path: Path, name: str, entered: Entered) -> tuple[str, Field]:
        numbers = self.numbers(name, entered)
        if path and str(path[0]).isdecimal() and int(path[0]) < len(numbers):
            return self.item.locate(path[1:], joined(name, numbers[int(path[0])]), entered)
        return name, self

    def walk(self, name: str, entered: Entered) -> Iterator[tuple[str, Field]]:
        yield name, self
        for number in self.numbers(name, entered):
            yield from self.item.walk(joined(name, number), entered)
