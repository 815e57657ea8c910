"""What the lender's present rule makes of some applicants."""

from dataclasses import dataclass

from cldd_core.stats.arrays import Flags, Floats, Index


@dataclass(frozen=True)
class Incumbent:
    funded: Flags
    score: Floats | None = None
    """On a log-odds scale of about unit spread, with high meaning risky and NaN for no score."""

    def take(self, rows: Index | Flags) -> Incumbent:
        return Incumbent(self.funded[rows], None if self.score is None else self.score[rows])
