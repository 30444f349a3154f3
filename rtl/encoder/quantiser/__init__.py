"""The quantiser in hardware."""
