"""The sensors as models."""
