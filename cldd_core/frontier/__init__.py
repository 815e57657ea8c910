"""How much selection a recipe survives: the loop, the two rules, and the jobs built on them."""
