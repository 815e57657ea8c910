"""Forecasting the bad rate of applicants whom the lender declined, and what a new cutoff would do."""
