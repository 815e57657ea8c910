"""What the service says of jobs, sealed reports, the ledger and tokens."""
