"""Use cases. Each checks its caller and is one transaction, ledger entry included."""
