"""The envelope: the dials' range in which a recipe held, and the alarm that fires outside it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import takewhile

from cldd_core.frontier.envelope_spec import BOUNDED, AlarmRate, DialLimits, Envelope
from cldd_core.frontier.records import Replicate, Round
from cldd_core.frontier.rules import decision_rule
from cldd_core.frontier.spec import Trial

COIN_FLIP_Z = 2.0
"""Below this, decisions cannot be told from a coin flip, and the dials show only noise."""
DIAL_TOLERANCE = 0.01
"""Under mild selection two dials rest at 1 and at 0, where a single row would cross an exact limit."""


def alarms(envelope: Envelope, dials: Mapping[str, float]) -> list[str]:
    """Why these dials are outside the envelope. Empty when they are inside."""
    if envelope.limits is None:
        return [f"There is no envelope. {envelope.undefined}"]
    return _breaches(envelope.limits, dials)


def envelope_of(replicates: Sequence[Replicate], trial: Trial, ceiling: float = 1.0) -> Envelope:
    """The envelope of the first lever, over every world among `replicates`, and no harsher than `ceiling`.

    Even-numbered replicates set the limits, and odd-numbered ones measure the alarm.
    """
    paths = [_Path.of(replicate, trial) for replicate in replicates]
    setting = [path for path in paths if path.replicate % 2 == 0]
    worlds = sorted({path.world for path in setting})
    held = [_reliably_held([path for path in setting if path.world == w], trial, ceiling) for w in worlds]
    limits = _limits(held) if all(held) else None

    def rate(rounds: Sequence[Round]) -> AlarmRate:
        fired = sum(limits is None or bool(_breaches(limits, played.dials)) for played in rounds)
        return AlarmRate(fired=fired, rounds=len(rounds), rate=fired / len(rounds) if rounds else None)

    measuring = [path for path in paths if path.replicate % 2]
    return Envelope(
        limits=limits,
        undefined=None if limits else "The recipe failed the decision rule even at the mildest severity.",
        severity=min(max(played.severity for played in rounds) for rounds in held) if limits else None,
        hits=rate([path.failed for path in measuring if path.failed]),
        false_alarms=rate([played for path in measuring for played in path.held]),
    )


@dataclass(frozen=True)
class _Path:
    """A replicate's rounds as far as its first failure, which are the same with or without early stopping."""

    world: int
    replicate: int
    held: list[Round]
    failed: Round | None

    @classmethod
    def of(cls, replicate: Replicate, trial: Trial) -> _Path:
        rule = decision_rule(trial.limits)
        held = list(takewhile(lambda played: not rule.failures(played.grades[0]), replicate.rounds))
        return cls(
            replicate.world, replicate.replicate, held, next(iter(replicate.rounds[len(held) :]), None)
        )


def _reliably_held(paths: Sequence[_Path], trial: Trial, ceiling: float) -> list[Round]:
    """The rounds that held, at the severities where that was the rule. A lucky round widens nothing.

    At the mildest severity a majority will do, so that a coin flip is not called too harsh by chance.
    """
    rounds: list[Round] = []
    for step, severity in enumerate(trial.severities):
        held = [path.held[step] for path in paths if len(path.held) > step]
        if len(held) / len(paths) < (trial.min_hold_rate if step else 0.5) or (step and severity > ceiling):
            break
        rounds += held
    return rounds


def _limits(worlds: Sequence[Sequence[Round]]) -> DialLimits:
    """Each world's extremes, and then the tightest of those."""

    def readings(dial: str) -> list[list[float]]:
        return [[played.dials[dial] for played in rounds] for rounds in worlds]

    return DialLimits(
        max_propensity_auc=min(map(max, readings("propensity_auc"))),
        min_ess_ratio=max(map(min, readings("ess_ratio"))) - DIAL_TOLERANCE,
        max_low_propensity_share=min(map(max, readings("low_propensity_share"))) + DIAL_TOLERANCE,
    )


def _breaches(limits: DialLimits, dials: Mapping[str, float]) -> list[str]:
    if dials["selection_z"] < COIN_FLIP_Z:
        return []
    breaches = []
    for dial, (side, name) in BOUNDED.items():
        value, limit = dials[dial], getattr(limits, name)
        past, where = (value > limit, "above") if side == "at most" else (value < limit, "below")
        if past:
            breaches.append(f"{dial} is {value:.3f}, {where} the envelope's {limit:.3f}.")
    return breaches
