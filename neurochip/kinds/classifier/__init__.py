"""Classifiers: learning and naming examples, and designing a chip for them."""
