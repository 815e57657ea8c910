"""Real books whose outcomes are hidden as lenders hide them, to see whether the service's answers are right."""
