"""The quantiser in plain Python, and in arrays."""
