"""Only the documented address of `BookSpec`. Each spec sits with its feature."""
