"""Signs of selection that need no declined label. They cannot see selection on unobserved risk."""

from cldd_core.levers.propensity import FLOOR, inverse_weights
from cldd_core.stats.arrays import Flags, Floats
from cldd_core.stats.metrics import auc, effective_size


def read_dials(propensity: Floats, funded: Flags) -> dict[str, float]:
    separation = auc(propensity, funded)
    if separation is None:
        raise ValueError("Dials need both funded and declined applicants.")
    return {
        "propensity_auc": separation,
        "ess_ratio": effective_size(inverse_weights(propensity[funded])) / int(funded.sum()),
        "low_propensity_share": float((propensity[~funded] < FLOOR).mean()),
    }
