"""Monitors of streams and of sequences."""
