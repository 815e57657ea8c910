"""When two spellings are the same name or value, and how a user's text appears in a message."""

import re
import unicodedata
from collections.abc import Sequence

_COLOUR_CODE = re.compile(r"\x1b\[[0-9;]*m")
_SPACING = re.compile(r"[\s\x00-\x1f\x7f-\x9f\u200b\ufeff]+")
_STRAIGHT = str.maketrans("\u2018\u2019\u201c\u201d\u2013\u2014", "''\"\"--")


def tidy(text: str) -> str:
    """Printable text with single spaces and one form of each letter."""
    return _SPACING.sub(" ", unicodedata.normalize("NFKC", _COLOUR_CODE.sub("", text))).strip()


def fold(text: str) -> str:
    """The same for spellings that differ in case, spacing, curly punctuation or a closing full stop."""
    plain = tidy(text).casefold().translate(_STRAIGHT)
    return plain[:-1] if plain.endswith(".") and plain[-2:-1].isalpha() else plain


def name_key(name: str) -> str:
    """`Loan Status`, `loan_status` and `LoanStatus` name one column."""
    return re.sub(r"[ _.\-]", "", fold(name)) or fold(name)


def quoted(value: object) -> str:
    text = str(value)
    return repr(text if len(text) <= 60 else text[:57] + "...")


def listed(values: Sequence[object], most: int = 12) -> str:
    more = f" and {len(values) - most:,} more" if len(values) > most else ""
    return ", ".join(quoted(value) for value in values[:most]) + more
