"""Putting names in the place of IDs. A sealed report holds only IDs, and people know the names."""

import re
from collections.abc import Mapping
from dataclasses import fields, is_dataclass, replace
from typing import Any

from cldd_core.render.blocks import Page

RECORD_ID = re.compile(r"\b[a-z]+_[0-9a-f]{24}\b")


def with_names(page: Page, names: Mapping[str, str]) -> Page:
    """The assumptions keep each ID beside its name, since they are what an auditor traces."""

    def beside(match: re.Match[str]) -> str:
        return f"{name} ({match[0]})" if (name := names.get(match[0])) else match[0]

    def instead(value: Any) -> Any:
        if isinstance(value, str):
            return RECORD_ID.sub(lambda match: names.get(match[0], match[0]), value)
        if isinstance(value, list | tuple):
            return [instead(item) for item in value]
        if is_dataclass(value) and not isinstance(value, type):
            return replace(value, **{part.name: instead(getattr(value, part.name)) for part in fields(value)})
        return value

    named: Page = instead(page)
    return replace(
        named, assumptions=[(label, RECORD_ID.sub(beside, text)) for label, text in page.assumptions]
    )
