"""The page of an evaluation, with or without the validators' detail."""
