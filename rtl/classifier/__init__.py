"""The classifier in hardware."""
