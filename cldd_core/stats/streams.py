"""Random streams that depend on a seed and on names, never on the order in which they are asked for."""

import hashlib
from dataclasses import dataclass

import numpy as np

from cldd_core.canonical import canonical_bytes


@dataclass(frozen=True)
class Streams:
    seed: int
    path: tuple[str | int, ...] = ()

    def under(self, *names: str | int) -> Streams:
        return Streams(self.seed, (*self.path, *names))

    def rng(self, purpose: str) -> np.random.Generator:
        """A fresh generator: asking twice for one purpose gives the same draws twice."""
        key = int.from_bytes(hashlib.sha256(canonical_bytes([*self.path, purpose])).digest())
        return np.random.default_rng(np.random.SeedSequence(self.seed, spawn_key=(key,)))

    def library_seed(self, purpose: str) -> int:
        """A seed for a library that takes an integer."""
        return int(self.rng(purpose).integers(2**31 - 1))
