"""The levels encoder in hardware."""
