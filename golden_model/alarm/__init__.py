"""The alarm in plain Python, and compiled."""
