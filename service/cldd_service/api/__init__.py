"""The routes: HTTP in, one use case, HTTP out. Nothing here fits a model."""
