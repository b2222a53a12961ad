"""What ledger and stock share: a quantity per key that never goes below zero."""
