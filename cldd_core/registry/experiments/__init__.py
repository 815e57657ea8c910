"""Test lending, from its plan to its readout."""
