"""Turning IDs into named links, and the commands that a message suggests into this site's own pages."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from markupsafe import Markup, escape

from cldd_core.render.naming import RECORD_ID

_SECTIONS = {
    "book": "books",
    "experiment": "experiments",
    "frame": "frames",
    "monitor": "monitors",
    "policy": "policies",
    "report": "reports",
    "standard": "standards",
}
_COMMANDS = {
    "cldd book share": "Share",
    "cldd cancel": "Cancel",
    "cldd detail": "Open the detail",
    "cldd evaluate": "Evaluate",
    "cldd forecast": "Forecast",
    "cldd frame add": "Freeze a holdout",
    "cldd frame amend": "Amend",
    "cldd frame labels": "Add outcomes",
    "cldd frame list": "Frames",
    "cldd gate": "Policies",
    "cldd monitor clear": "Clear",
    "cldd monitor show": "Monitors",
    "cldd plan": "Size a holdout",
    "cldd qualify": "Qualify",
    "cldd rejudge": "Judge again",
    "cldd release": "Release the detail",
    "cldd retry": "Retry",
    "cldd sign-off": "Sign off",
    "cldd study": "Start a job",
    "cldd sweep": "Sweep",
    "cldd threshold": "Find a cutoff",
    "cldd validation-report": "Validation report",
    "cldd verify": "Verify the evidence",
    "--incumbent": "Compare it with",
    "--incumbent-score": "Your current score",
    "--spend-look": "Spend the look even if it cannot pass",
    "--weight": "Sampling weight",
}
_PARTS = re.compile(rf"`([^`]+)`|({RECORD_ID.pattern})")


@dataclass(frozen=True)
class Links:
    root: str
    name: Callable[[str], str | None]

    def to(self, record_id: str, otherwise: str | None = None) -> Markup:
        name, section = self.name(record_id), _SECTIONS.get(record_id.partition("_")[0])
        if name and section:
            return Markup('<a href="{}/{}/{}">{}</a>').format(self.root, section, record_id, name)
        return escape(name or (record_id if otherwise is None else otherwise))

    def say(self, text: str, labels: Mapping[str, str] | None = None) -> Markup:
        """A message that was written for any interface. `labels` gives a form's words for a spec's keys."""
        pieces = _PARTS.split(text)
        said = escape(pieces[0])
        for code, record_id, after in zip(pieces[1::3], pieces[2::3], pieces[3::3], strict=True):
            said += (self.to(record_id) if record_id else _code(code, labels or {})) + after
        return said


def _code(code: str, labels: Mapping[str, str]) -> Markup:
    command = next((each for each in _COMMANDS if f"{code} ".startswith(f"{each} ")), "")
    if words := _COMMANDS.get(command) or labels.get(code.removesuffix(": true")):
        setting = code.partition(" --set ")[2].strip("'")
        return Markup("“{}”").format(words) + (
            Markup(" (<code>{}</code>)").format(setting) if setting else ""
        )
    return Markup("<code>{}</code>").format(code)
