"""What a team's own estimator costs, and how well a checkpoint is tied to its recipe."""
