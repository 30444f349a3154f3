"""The table and the plan of the levels encoder."""
