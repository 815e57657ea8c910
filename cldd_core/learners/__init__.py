"""Model libraries behind one interface."""
