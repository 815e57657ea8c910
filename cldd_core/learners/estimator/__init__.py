"""A team's own estimator, described as JSON and rebuilt from allowed classes."""
