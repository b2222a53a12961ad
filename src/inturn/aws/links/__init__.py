"""An App's links at work in a stack."""
