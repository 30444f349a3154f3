"""The alarm in hardware."""
