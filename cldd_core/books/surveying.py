"""Listing a table's columns and values, and suggesting what they mean from their names."""

import re
from collections.abc import Iterator

from cldd_core.books.cells import Table
from cldd_core.books.dates import holds_dates
from cldd_core.books.labels import NO, READS_BAD, READS_GOOD, READS_OPEN, YES, Labels
from cldd_core.books.numbers import share_of_numbers
from cldd_core.books.spelling import name_key, tidy
from cldd_core.books.survey_spec import FoundColumn, Reading, Survey

MOST_VALUES, EXAMPLES, LONGEST_EXAMPLE = 30, 3, 40
_NAMES_DEFAULTS = re.compile(r"(is)?bad(flag|loan)?|(is)?default.*|target|chargedoff|writtenoff")
_NAMES = {
    "outcome": re.compile(rf"{_NAMES_DEFAULTS.pattern}|.*(status|outcome)|label|performance|class"),
    "funded": re.compile(r"(is|was)?(funded|approved|accepted|booked)(flag)?|decision"),
    "id": re.compile(r"id|(loan|application|app|account)(id|no|number|ref)?"),
    "entity": re.compile(r"(customer|borrower|client|member)(id|no|number|ref)?"),
    "decided_at": re.compile(
        r"(decided|decision|issued?|originat(ed|ion)|application|approval)(at|on|date|d)?"
    ),
    "amount": re.compile(r"(loan|credit)?(amount|amnt|amt)|principal"),
    "pd": re.compile(r"(model|predicted)?pd"),
    "incumbent_score": re.compile(r"(legacy|incumbent|champion|current|old)(score|pd)"),
}


def survey(table: Table) -> Survey:
    columns = [_column(table, name) for name in table.columns]
    return Survey(rows=len(table), columns=columns, roles=dict(_roles(table, columns)))


def _column(table: Table, name: str) -> FoundColumn:
    sample = dict.fromkeys(filter(None, map(tidy, table.sample(name).to_pylist())))
    examples = [value[:LONGEST_EXAMPLE] for value in list(sample)[:EXAMPLES]]
    # The sample spares most columns a pass over all their rows.
    if len(sample) > MOST_VALUES or len(table.distinct(name)[0]) > MOST_VALUES:
        return FoundColumn(name=name, examples=examples)
    seen = {key: text for key, text in Labels(table, name).seen.items() if len(text) <= 200}
    meanings: dict[Reading, list[str]] = {
        "bad": [key for key in seen if READS_BAD.fullmatch(key)],
        "good": [key for key in seen if READS_GOOD.fullmatch(key) and not READS_OPEN.fullmatch(key)],
        "unresolved": [key for key in seen if READS_OPEN.fullmatch(key)],
        "funded_values": [key for key in seen if key in YES],
    }
    if _NAMES_DEFAULTS.fullmatch(name_key(name)) and set(seen) <= {*YES, *NO}:
        meanings |= {"bad": meanings["funded_values"], "good": [key for key in seen if key in NO]}
    reads_as = {meaning: [seen[key] for key in keys] for meaning, keys in meanings.items() if keys}
    return FoundColumn(name=name, examples=examples, values=list(seen.values()), reads_as=reads_as)


def _roles(table: Table, columns: list[FoundColumn]) -> Iterator[tuple[str, str]]:
    def fits(role: str, column: FoundColumn) -> bool:
        if role == "outcome":
            return "bad" in column.reads_as
        if role == "funded":
            return "funded_values" in column.reads_as
        if role == "id":
            return len(table.distinct(column.name)[0]) > len(table)
        if role == "decided_at":
            return holds_dates(table, column.name)
        return role == "entity" or share_of_numbers(table, column.name) > 0.9

    for role, spelled in _NAMES.items():
        named = (column for column in columns if spelled.fullmatch(name_key(column.name)))
        if found := next((column for column in named if fits(role, column)), None):
            yield role, found.name
