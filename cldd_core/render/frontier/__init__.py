"""The pages of sweeps, qualifications and envelope checks."""
