"""What a team asks to release: a recipe, a trained model, and the rule that decides on its scores."""
