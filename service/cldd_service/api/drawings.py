"""Pages and charts of sealed reports, each drawn once."""

import hashlib
import pickle
import threading
from collections.abc import Callable
from contextlib import suppress

from cachetools import LRUCache
from markupsafe import Markup

from cldd_core.render.blocks import Chart
from cldd_service.api.errands import Errands

KEPT_BYTES = 64 * 2**20


class Drawings:
    def __init__(self) -> None:
        self.errands = Errands()
        self._kept: LRUCache[bytes, bytes] = LRUCache(KEPT_BYTES, len)
        self._shelf, self._easel = threading.Lock(), threading.Lock()

    def drawn[Result](self, draw: Callable[..., Result], *content: object) -> Result:
        """`draw` must depend on `content` alone. Whoever holds the content may see its drawing."""
        key = hashlib.sha256(pickle.dumps((draw, content))).digest()
        if (kept := self._find(key)) is None:
            with self._easel:  # one at a time, so that those who asked for the same then find it
                if (kept := self._find(key)) is None:
                    kept = pickle.dumps(self.errands.run(draw, *content))
                    with self._shelf, suppress(ValueError):  # too large to keep
                        self._kept[key] = kept
        result: Result = pickle.loads(kept)
        return result

    def _find(self, key: bytes) -> bytes | None:
        with self._shelf:
            return self._kept.get(key)


DRAWINGS = Drawings()
"""One for the process, so that templates can reach it. It holds nothing that belongs to one database."""


def chart(block: Chart, name: str) -> list[Markup]:
    """For templates, as their `draw`."""
    return DRAWINGS.drawn(_chart, block, name)


def _chart(block: Chart, name: str) -> list[Markup]:
    from cldd_core.render.drawing import draw  # loads matplotlib

    return draw(block, name)
