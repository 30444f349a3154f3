"""Benchmarks of the classifiers."""
