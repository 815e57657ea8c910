"""The API's response types for jobs, sealed reports, the ledger and tokens."""
