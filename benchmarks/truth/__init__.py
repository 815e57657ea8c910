"""Real books whose outcomes are hidden as lenders hide them, to check the service's answers."""
