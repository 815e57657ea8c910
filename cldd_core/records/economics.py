"""What a loan earns or loses."""

from pydantic import Field

from cldd_core.spec import Share, Spec


class Economics(Spec):
    """As shares of the amount lent. They enter profit and cost figures, never a verdict."""

    margin: float = Field(0.1, ge=0, le=10)
    loss_given_default: Share = 0.6

    @property
    def break_even(self) -> float:
        """The bad rate at which lending earns nothing."""
        return self.margin / (self.margin + self.loss_given_default or 1)

    def profit(self, lent: float, defaulted: float) -> float:
        return self.margin * (lent - defaulted) - self.loss_given_default * defaulted
