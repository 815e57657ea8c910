"""Features whose names suggest an attribute that lenders may not be allowed to use."""

import re
from collections.abc import Iterable

from cldd_core.books.spelling import quoted

_NAMES = {
    "sex": "sex|gender|female|male",
    "age": "age|birth|born|dob|birthday|birthdate",
    "race": "race|ethnic|ethnicity",
    "marital status": "marital|marriage|married|divorced",
}
_OF_A_THING = {
    "account",
    "acct",
    "credit",
    "loan",
    "trade",
    "line",
    "vehicle",
    "car",
    "file",
    "business",
    "property",
}


def named_like_protected(features: Iterable[str]) -> list[str]:
    notes = []
    for name in features:
        words = {word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)}
        for attribute, spellings in _NAMES.items():
            if words & set(spellings.split("|")) and not (attribute == "age" and words & _OF_A_THING):
                notes.append(
                    f"Feature {quoted(name)} is named like {attribute}. If it is that, "
                    f"list it under `protected`."
                )
                break
    return notes
