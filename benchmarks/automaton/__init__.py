"""Benchmarks of the automaton."""
