"""The HTTP service and the `cldd` command."""
