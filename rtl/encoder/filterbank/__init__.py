"""The filter-bank encoder in hardware."""
