"""Figures and lists as a reader expects them. An undefined figure is a dash, never a zero."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from datetime import UTC, date, datetime

from pydantic_core import to_jsonable_python

from cldd_core.kinds import KINDS

UNDEFINED = "\N{EM DASH}"


def number(value: float | None, places: int = 3) -> str:
    return UNDEFINED if value is None else f"{value:z,.{places}f}".replace("-", "\N{MINUS SIGN}")


def count(value: float | None) -> str:
    return number(value, 0)


def percent(value: float | None, places: int = 1) -> str:
    return UNDEFINED if value is None else f"{number(100 * value, places)}%"


def share(part: float, whole: float) -> float | None:
    return part / whole if whole else None


def limit(share: float) -> str:
    """Format a limit that a user set as a percentage, to six significant digits."""
    return f"{100 * share:g}%"


def severity(value: float | None) -> str:
    return "none" if value is None else f"{value:g}"


def lowest(severities: Iterable[float | None]) -> float | None:
    """Return the lowest frontier, counting None as lower than any severity."""
    return min(severities, key=lambda each: -1 if each is None else each)


def amount(value: float | None) -> str:
    """A figure of any size, to about four digits."""
    if value is not None and not 1000 <= abs(value) < 1e15:
        return f"{value:z.4g}".replace("-", "\N{MINUS SIGN}")
    return count(value)


def p_value(p: float | None) -> str:
    return "< 0.001" if p is not None and p < 0.001 else number(p)


def interval(low: float | None, high: float | None, spell: Callable[[float], str] = number) -> str:
    return "" if low is None or high is None else f"{spell(low)} to {spell(high)}"


def plural(n: int, noun: str) -> str:
    return f"{n:,} {noun}{'' if n == 1 else 's'}"


def counted_bad(defaulted: int, unresolved: int) -> str:
    """A bound takes a loan with no outcome to be bad."""
    parts = f" ({defaulted:,} defaulted, {unresolved:,} with no outcome)" if unresolved else ""
    return f"{defaulted + unresolved:,} counted as bad{parts}"


def listed(items: Iterable[str]) -> str:
    *first, last = list(items) or ["none"]
    return f"{', '.join(first)} and {last}" if first else last


def sentences(*parts: str | None) -> str:
    return " ".join(filter(None, parts))


def moment(at: datetime) -> str:
    return f"{day(at.astimezone(UTC))}, {at.astimezone(UTC):%H:%M} UTC"


def day(on: date) -> str:
    return f"{on.day} {on:%b %Y}"


def period(first: date, last: date) -> str:
    return " to ".join(dict.fromkeys(f"{each:%b %Y}" for each in (first, last)))


def kind(name: str) -> str:
    """A kind of job, as a heading."""
    request = KINDS[name].request if name in KINDS else None
    return name.replace("-", " ").capitalize() + " study" * bool(request and request.name == "study")


def settings(spec: object, path: str = "") -> Iterator[tuple[str, str]]:
    """Every value of a nested spec, under its dotted path."""
    plain = to_jsonable_python(spec)
    if isinstance(plain, list) and any(isinstance(item, Mapping) for item in plain):
        plain = dict(enumerate(plain, 1))
    if isinstance(plain, Mapping):
        for key, value in plain.items():
            yield from settings(value, f"{path}.{key}" if path else str(key))
    else:
        yield path, ", ".join(map(_setting, plain if isinstance(plain, list) else [plain])) or "none"


def inline(spec: object) -> str:
    return ", ".join(f"{name} {value}" for name, value in settings(spec))


def _setting(value: object) -> str:
    if value is None or isinstance(value, bool):
        return str(value).lower()
    return f"{value:.10g}" if isinstance(value, float) else str(value)
