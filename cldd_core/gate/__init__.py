"""The promotion gate: a pure function of stored facts that fails closed."""
