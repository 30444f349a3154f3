"""The forming controller as hardware."""
