"""Each dial's side of its limit, and that limit's name in an envelope. The `cldd` command reads it too."""

BOUNDED = {
    "propensity_auc": ("at most", "max_propensity_auc"),
    "ess_ratio": ("at least", "min_ess_ratio"),
    "low_propensity_share": ("at most", "max_low_propensity_share"),
}
