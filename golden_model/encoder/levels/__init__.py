"""Models of the levels encoder."""
