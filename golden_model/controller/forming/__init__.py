"""The forming controller as models."""
