"""Ways to train against selection bias. A lever sees what a lender sees, and never grades itself."""
