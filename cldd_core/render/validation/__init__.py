"""The validation report: all the evidence on one model, for a credit committee."""
