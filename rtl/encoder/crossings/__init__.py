"""The zero-crossing encoder in hardware."""
