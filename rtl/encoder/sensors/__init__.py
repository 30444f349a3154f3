"""The sensors as hardware."""
